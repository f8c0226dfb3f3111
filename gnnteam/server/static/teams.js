// Composed teams side by side: their figures, who covers what, and their network.

import { OBJECTIVES } from "./controls.js";
import { h, tag } from "./dom.js";
import { keywordsOf, lookUp, skillName } from "./labels.js";
import { network } from "./network.js";
import { choices, freeTag, nameButton, newcomerTag } from "./people.js";
import { list, value } from "./request.js";
import { listed, money, number } from "./words.js";

const peopleOf = (team) => [...team.members, ...team.connectors];

export async function teamCards(answer) {
  await lookUp(answer.teams.flatMap(peopleOf));
  const infers = answer.teams.some((team) => Object.keys(team.inferred).length);
  return [
    h("p", { class: "faint" },
      "match" in answer.objectives && "Those most like similar past teams come first. ",
      "Fit, from 0 to 1, is the expected overlap with the team that would really form.",
      infers && " An inferred skill is one that the person's past teams needed."),
    h("div", { class: "cards sideways" }, answer.teams.map((team, n) => card(team, n + 1, answer))),
  ];
}

function card(team, place, answer) {
  const people = peopleOf(team);
  const figures = [...new Set(["fit", "price", ...Object.keys(answer.objectives)])]
    .filter((name) => name !== "size" && OBJECTIVES.has(name) && team.objectives[name] != null)
    .map((name) => [OBJECTIVES.get(name)[1], (name === "price" ? money : number)(team.objectives[name])]);
  figures.push(["People", people.length]);
  const wanted = answer.skills.length;
  if (wanted) figures.push(["Skills", `${wanted - team.uncovered.length} of ${wanted}`]);
  const joins = (id) => value("replace") !== "" && !list("pin").includes(id);
  const novelty = (id) =>
    joins(id) ? tag("joins", "good") : !peopleOf(answer.teams[0]).includes(id) && tag("not in team 1");
  const member = (id) =>
    h("li", {},
      h("p", {},
        nameButton(id, place), team.newcomers.includes(id) && newcomerTag(), freeTag(own(team.free, id)), novelty(id)),
      h("p", { class: "faint" }, duties(team, id)),
      choices(id, place, people));
  return h("article", { class: "card", "aria-label": `Team ${place}` },
    h("h3", {}, `Team ${place}`, team.status === "optimal" && tag("proven best", "good")),
    h("dl", {}, figures.map(([name, figure]) => h("div", {}, h("dt", {}, name), h("dd", {}, figure)))),
    team.uncovered.length > 0 &&
      h("p", { class: "note" }, `Nobody here is known for ${listed(team.uncovered.map(skillName))}.`),
    network(team, people),
    h("ul", {}, [...people].sort((a, b) => joins(b) - joins(a)).map(member)));
}

/** An id may be any text, such as "constructor". */
const own = (table, key) => (Object.hasOwn(table, key) ? table[key] : null);

function duties(team, id) {
  const held = (table) => Object.keys(table).filter((skill) => table[skill].includes(id));
  const role = own(team.roles, id), covered = coverage([...held(team.covers), ...held(team.backups)], held(team.inferred));
  const otherwise = team.connectors.includes(id) ? "Links the others" : !role && "Supports the team";
  return dotted([role && h("b", {}, role), ...(covered.length ? covered : [otherwise])]);
}

export const dotted = (parts) => parts.filter(Boolean).map((part, n) => [n > 0 && " · ", part]);

/** The wanted skills that somebody has: those that they declare, and those that are inferred. */
export function coverage(skills, inferred) {
  const group = (lead, names) => names.length > 0 &&
    [lead, names.map((skill, n) => [n > 0 && ", ", h("span", { title: keywordsOf(skill) || null }, skillName(skill))])];
  const declared = skills.filter((skill) => !inferred.includes(skill));
  return [group("Declares ", declared), group("Inferred: ", inferred)].filter(Boolean);
}
