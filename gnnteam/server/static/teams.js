// Composed teams side by side: their figures, who covers what, and their network.

import { count, h, number, svg } from "./dom.js";
import { keywordsOf, learn, nameOf } from "./labels.js";
import { choices, nameButton } from "./people.js";

/** The objectives that the page offers: what to call the choice, and the figure. */
export const OBJECTIVES = {
  fit: ["Best fit", "Fit"],
  size: ["Fewest people", "People"],
  price: ["Lowest price", "Price"],
  "spanning-tree": ["Closest working ties", "Cost of ties"],
  load: ["Lowest load", "Load"],
  geographic: ["Shortest distance", "Km apart"],
  timezone: ["Closest time zones", "Hours apart"],
};
const WIDTH = 280, HEIGHT = 130, MOST_LABELLED = 10, LONGEST_LABEL = 16;

export function teamCards(answer) {
  learn(Object.entries(answer.names).map(([expert, name]) => ({ expert, name })));
  return [
    h("p", { class: "faint" }, "Fit, from 0 to 1, is the expected overlap with the team that would really form."),
    h("div", { class: "cards" }, answer.teams.map((team, n) => card(team, n + 1, answer))),
  ];
}

function card(team, place, answer) {
  const people = [...team.members, ...team.connectors];
  const covered = Object.values(team.covers).filter((holders) => holders.length).length;
  const isNew = (id) => ![...answer.teams[0].members, ...answer.teams[0].connectors].includes(id);
  const shown = new Set(["fit", "price", ...Object.keys(answer.objectives)]);
  const figures = [...shown]
    .filter((name) => name !== "size" && team.objectives[name] != null)
    .map((name) => [OBJECTIVES[name]?.[1] ?? name, number(team.objectives[name])]);
  figures.push(["People", people.length], ["Skills", `${covered} of ${answer.skills.length}`]);
  const member = (id) =>
    h("li", {},
      nameButton(id, place),
      choices(id, place),
      h("p", { class: "faint" }, duties(team, id), isNew(id) && [" ", h("span", { class: "tag" }, "not in team 1")]));
  return h("article", { class: "card", "aria-label": `Team ${place}` },
    h("h3", {}, `Team ${place}`, team.status === "optimal" && h("span", { class: "tag" }, "proven best")),
    h("dl", {}, figures.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)))),
    network(team, people),
    h("ul", {}, people.map(member)));
}

function duties(team, id) {
  const skills = Object.keys(team.covers).filter((skill) => team.covers[skill].includes(id));
  if (!skills.length) return team.connectors.includes(id) ? "Links the others" : "Supports the team";
  const listed = skills.map((skill) => h("span", { title: keywordsOf(skill) }, skill.replaceAll("_", " ")));
  return ["Covers ", listed.map((skill, n) => [n > 0 && ", ", skill])];
}

/** People on an ellipse, in an order in which the lines of a tree never cross. */
function network(team, people) {
  const order = [];
  const visit = (id) => {
    if (order.includes(id)) return;
    order.push(id);
    for (const [a, b] of team.ties) if (a === id || b === id) visit(a === id ? b : a);
  };
  people.forEach(visit);
  const point = (id) => {
    const angle = Math.PI + (2 * Math.PI * order.indexOf(id)) / order.length;
    const radius = order.length > 1 ? 1 : 0;
    return [WIDTH / 2 + radius * 92 * Math.cos(angle), HEIGHT / 2 + radius * 38 * Math.sin(angle)];
  };
  const line = ([a, b, cost]) => {
    const [x1, y1] = point(a), [x2, y2] = point(b);
    return svg("line", { x1, y1, x2, y2, "stroke-width": 1.5 + 4 * Math.max(0, 1 - cost) },
      svg("title", {}, `${nameOf(a)} and ${nameOf(b)} have worked together`));
  };
  const node = (id) => {
    const [x, y] = point(id), name = nameOf(id);
    const label = name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL - 1)}…` : name;
    return svg("g", { class: team.connectors.includes(id) ? "connector" : null },
      svg("circle", { cx: x, cy: y, r: 7 }, svg("title", {}, name)),
      order.length <= MOST_LABELLED && svg("text", { x, y: y < HEIGHT / 2 - 1 ? y - 12 : y + 21 }, label));
  };
  const parts = people.length - team.ties.length;
  const caption =
    people.length === 1 ? "One person is enough"
    : !team.ties.length ? "None of them have worked together"
    : parts === 1 ? "All linked by past work"
    : `${count(parts, "part")} that have not worked together`;
  return h("figure", {},
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The team's network" },
      team.ties.map(line), people.map(node)),
    h("figcaption", { class: "faint" }, caption));
}
