// Who in a team has worked with whom.

import { h, svg } from "./dom.js";
import { bareName, nameOf } from "./labels.js";
import { count } from "./words.js";

const WIDTH = 280, RADIUS = 32, ROW = 28, LONGEST_LABEL = 15, MOST_DRAWN = 20;

export function network(team, people) {
  const parts = people.length - team.ties.length;
  const caption =
    people.length === 1 ? "One person is enough"
    : !team.ties.length ? "None of them have worked together"
    : parts === 1 ? "All linked by past work"
    : `${count(parts, "part")} that have not worked together`;
  return h("figure", {},
    people.length > 1 && people.length <= MOST_DRAWN && drawing(team, people),
    h("figcaption", { class: "faint" }, caption));
}

/** People stand on two arcs, each on a row of their own, so that no names overlap. */
function drawing(team, people) {
  const order = treeOrder(people, team.ties), rows = Math.ceil(order.length / 2);
  const place = (id) => {
    const n = order.indexOf(id), side = n < rows ? -1 : 1, row = n < rows ? n : 2 * rows - 1 - n;
    const fromMiddle = (2 * row + 1 - rows) / rows;
    return { side, x: WIDTH / 2 + side * RADIUS * Math.sqrt(1 - fromMiddle ** 2), y: (row + 0.5) * ROW };
  };
  const line = ([a, b, cost]) => {
    const from = place(a), to = place(b), width = 1 + 3 * Math.max(0, 1 - cost);
    return svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y, "stroke-width": width },
      svg("title", {}, `${nameOf(a)} and ${nameOf(b)} have worked together`));
  };
  const node = (id) => {
    const { side, x, y } = place(id), letters = [...bareName(id)];
    const label = letters.length > LONGEST_LABEL ? [...letters.slice(0, LONGEST_LABEL - 1), "…"] : letters;
    return svg("g", { class: team.connectors.includes(id) ? "connector" : null },
      svg("title", {}, nameOf(id)),
      svg("circle", { cx: x, cy: y, r: 5 }),
      svg("text", { x: x + side * 10, y: y + 4, "text-anchor": side < 0 ? "end" : "start" }, label.join("")));
  };
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${rows * ROW}`, role: "img", "aria-label": "The team's network" },
    team.ties.map(line), people.map(node));
}

/** Around a ring in this order, the lines of a tree never cross. */
function treeOrder(people, ties) {
  const order = [];
  const visit = (id) => {
    if (order.includes(id)) return;
    order.push(id);
    for (const [a, b] of ties) if (a === id || b === id) visit(a === id ? b : a);
  };
  people.forEach(visit);
  return order;
}
