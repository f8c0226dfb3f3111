// What people and skills are called. A shared link has only their ids.

import { expertPath, get } from "./api.js";
import { h } from "./dom.js";

const names = new Map();
const keywords = new Map();

export const nameOf = (id) => names.get(id) || id;
export const groupLabel = (group) => (group === "unpopular" ? "less known" : group === "popular" ? "well known" : group);
export const keywordsOf = (skill) => keywords.get(skill)?.join(", ") ?? "";

/** Remember the names in any answer's rows of experts or of skills. */
export function learn(rows) {
  for (const row of rows) {
    if ("expert" in row) names.set(row.expert, row.name);
    else keywords.set(row.skill, row.keywords);
  }
  return rows;
}

/** Fetch the names not yet seen. One that fails stays an id; the results explain why. */
export const lookUp = (people, skills) =>
  Promise.allSettled([
    ...people.filter((id) => !names.has(id)).map(async (id) => learn([await get(expertPath(id))])),
    ...skills.filter((q) => !keywords.has(q)).map(async (q) => learn(await get("skills", { q, k: 1 }))),
  ]);

export const skillLabel = (skill) => [
  skill.replaceAll("_", " "),
  keywordsOf(skill) ? [" ", h("small", {}, keywordsOf(skill))] : null,
];
