// The request as the API takes it.

import { post, run } from "./api.js";
import { amount, amountOrDefault } from "./controls.js";
import { learnSkills, spelling } from "./labels.js";
import { list, minus, plus, value } from "./request.js";
import { isDay, splitAt } from "./words.js";

let reading = {};
const readingKey = () => JSON.stringify([run.state, value("text")]);
const currentReading = () => (reading.key === readingKey() ? reading : {});

/** Have the server choose skills for the description, once for each text and state of the run. */
export function readDescription() {
  if (reading.key === readingKey() && !reading.error?.passing) return reading.done;
  const text = value("text"), next = { key: readingKey() };
  next.done = text && post("skills/match", { text }).then(
    (matches) => (next.skills = learnSkills(matches).map((match) => match.skill)),
    (error) => (next.error = error));
  reading = next;
  return next.done;
}

export const descriptionError = () => currentReading().error;
export const addedSkills = () => [...new Set(list("skill").map(spelling))];
/** Those that were chosen for the description, less the ones that the user has dropped or added too. */
export const describedSkills = () =>
  (currentReading().skills ?? []).filter((skill) => ![...list("drop"), ...addedSkills()].includes(skill));

/** The edits that take skills out, wherever they came from. */
export const withoutSkills = (skills) => ({
  skill: list("skill").filter((name) => !skills.includes(spelling(name))),
  drop: plus("drop", ...skills.filter((skill) => currentReading().skills?.includes(skill))),
});
export const withSkills = (skills) => ({ skill: plus("skill", ...skills), drop: minus("drop", ...skills) });

export const regions = () => list("region").flatMap((text) => splitAt(";", text));
export const allocation = () => amountOrDefault("allocation") / 100;

/** Null unless both days can be used. */
export function period() {
  const start = value("start"), end = value("end");
  return run.features.includes("period") && isDay(start) && isDay(end) && start <= end ? { start, end } : null;
}

const chosen = (name) => value(name) || undefined;
const unlessEmpty = (entries) => (entries.length ? Object.fromEntries(entries) : undefined);

function whereabouts() {
  return unlessEmpty(Object.entries({
    ...(regions().length && { regions: regions() }),
    ...(chosen("near") && { near: chosen("near"), within_km: amountOrDefault("within_km") }),
    ...(chosen("timezone") && { timezone: chosen("timezone"), overlap_hours: amountOrDefault("overlap_hours") }),
  }));
}

const shared = () => ({
  text: run.features.includes("text") && !descriptionError() ? chosen("text") : undefined,
  given: unlessEmpty(run.context.map((column) => [column, list(`given:${column}`)]).filter(([, values]) => values.length)),
  location: chosen("location"),
  with_members: list("pin"),
  without: list("exclude"),
  where: whereabouts(),
});

/** Null if nothing is asked. A model that reads text ranks by the description, and not by the skills guessed for it. */
export function rankingBody() {
  const body = shared(), leaver = chosen("replace");
  const skills = [...addedSkills(), ...(body.text ? [] : describedSkills())];
  if (!(skills.length || body.text || body.given || body.with_members.length || chosen("role"))) return null;
  return {
    ...body,
    ...(leaver && (run.roles.length ? { replace: leaver } : { without: plus("exclude", leaver) })),
    skills,
    role: chosen("role"),
    k: amount("k"),
    fairness: chosen("groups") && { groups: chosen("groups"), notion: chosen("notion"), method: chosen("method") },
    explain: run.features.includes("explain"),
  };
}

/** Null without a skill to cover or a seat to fill. */
export function teamsBody() {
  const skills = [...addedSkills(), ...describedSkills()];
  const roles = unlessEmpty(run.seats.map((role) => [role, amount(`role:${role}`)]).filter(([, seats]) => seats));
  if (!skills.length && !roles) return null;
  const [, attribute, group] = chosen("quota")?.match(/(.+?)=(.+)/) ?? [];
  return {
    ...shared(),
    ...(period() && { ...period(), allocation: allocation() }),
    skills,
    choose_skills: false,
    roles,
    replace: chosen("replace"),
    min_size: amount("min_size"),
    max_size: amount("max_size"),
    budget: amount("budget"),
    objectives: chosen("objective") && { [chosen("objective")]: 1 },
    quotas: attribute && [{ attribute, value: group, least: amountOrDefault("seats") }],
  };
}
