// What people and skills are called. Links and answers have only their ids.

import { post } from "./api.js";
import { h } from "./dom.js";

const AT_ONCE = 1000;

let known;
const forget = () => (known = { experts: new Map(), skills: new Map(), free: new Map() });
forget();
addEventListener("runchange", forget);

/** Fetch what is not yet known. With a `period` of `{start, end}` that includes the experts' free time. */
export async function lookUp(expertIds, skillNames = [], period = null) {
  const into = known;
  const lacks = (id) => !into.experts.has(id) || (period && !into.free.has(freeKey(id, period)));
  const ids = [...new Set(expertIds)].filter(lacks), names = skillNames.filter((name) => !into.skills.has(name));
  while (ids.length || names.length) {
    const [experts, skills] = [ids.splice(0, AT_ONCE), names.splice(0, AT_ONCE)];
    const labels = await post("labels", { experts, skills, ...period });
    skills.forEach((name, n) => into.skills.set(name, labels.skills[n]));
    experts.forEach((id, n) => {
      into.experts.set(id, labels.experts[n]);
      if (period) into.free.set(freeKey(id, period), labels.experts[n]?.free);
    });
  }
}

/** Remember the skills of an answer that describes them. */
export function learnSkills(rows) {
  for (const row of rows) known.skills.set(row.skill, row);
  return rows;
}

const freeKey = (id, { start, end }) => `${start} ${end} ${id}`;

export const expertOf = (id) => known.experts.get(id);
export const isUnknownExpert = (id) => expertOf(id) === null;
export const freeOf = (id, period) => (period ? known.free.get(freeKey(id, period)) : null);
export const bareName = (id) => expertOf(id)?.name || id;
export const nameOf = (id) => (expertOf(id)?.namesake ? `${bareName(id)} (${id})` : bareName(id));
/** The server's notes quote people by id. */
export const withNames = (text) => text.replace(/'([^']+)'/g, (quote, id) => (expertOf(id)?.name ? nameOf(id) : quote));

export const isUnknownSkill = (name) => known.skills.get(name) === null;
export const spelling = (name) => known.skills.get(name)?.skill ?? name;
export const skillName = (name) => spelling(name).replaceAll("_", " ");
export const keywordsOf = (name) => known.skills.get(name)?.keywords.join(", ") ?? "";
export const skillLabel = (name) => [skillName(name), keywordsOf(name) !== "" && [" ", h("small", {}, keywordsOf(name))]];

const GROUPS = new Map([["unpopular", "less known"], ["popular", "well known"]]);
export const groupLabel = (group) => GROUPS.get(group) ?? group;
