// A person wherever they appear: their name and tags, and pinning, excluding or replacing them.

import { button, h, singleClick, tag } from "./dom.js";
import { bareName, expertOf, nameOf } from "./labels.js";
import { change, list, minus, plus, value } from "./request.js";
import { share } from "./words.js";

/** Each step of the history counts the profiles opened in a row, so that closing can go back past them all. */
export const openProfile = (id) => change({ profile: id }, { profiles: (history.state?.profiles ?? 0) + 1 });

export const nameButton = (id, place = "") => [
  button(bareName(id), () => openProfile(id), { class: "name", "data-key": `${place} name ${id}` }),
  Boolean(expertOf(id)?.namesake) && [" ", h("small", { title: "Somebody else has the same name" }, `(${id})`)],
];

export const newcomerTag = () => tag("newcomer", "good", "Has been on no past team");

export const hasTime = (free, needed) => free > 0 && free >= needed - 1e-9;

export function freeTag(free, needed = 0) {
  if (free == null) return null;
  const kind = hasTime(free, needed) ? "" : "doubt";
  return tag(free > 0 ? `${share(free)} free` : "not free", kind, "On every day of the period");
}

/**
 * Put somebody on the list `pin` or `exclude`, or with null on neither. A change to who is pinned ends the search
 * for a replacement, and the leaver stays out.
 */
export function putOn(name, id) {
  const leaver = value("replace"), endsSearch = name === "pin" || [leaver, ...list("pin")].includes(id);
  const edits = { pin: minus("pin", id), exclude: minus("exclude", id), profile: null };
  if (name) edits[name].push(id);
  if (endsSearch && leaver !== id) edits.exclude.push(leaver);
  change(endsSearch ? { ...edits, replace: null } : edits);
}

/** With the ids of their `team`, they can also be replaced: the others stay, and one person joins. */
export function choices(id, place = "", team = null) {
  const control = (name, verb, act, pressed = null) =>
    button(verb, singleClick(act), {
      class: name,
      "data-key": `${place} ${name} ${id}`,
      "aria-label": `${verb} ${nameOf(id)}`,
      "aria-pressed": pressed,
    });
  const toggle = (name, verb) => {
    const isOn = list(name).includes(id);
    return control(name, verb, () => putOn(isOn ? null : name, id), isOn);
  };
  const replace = () =>
    change({ replace: id, pin: team.filter((other) => other !== id), exclude: plus("exclude", value("replace")) });
  return h("span", { class: "choices" },
    toggle("pin", "Pin"), toggle("exclude", "Exclude"), team && control("replace", "Replace", replace));
}

/** Its id tells it from any of `others` with the same title and year. */
export function pastTeam(team, others) {
  const label = ({ id, title, year }) => `${title ?? `Team ${id}`}${year ? ` (${year})` : ""}`;
  const hasTwin = others.some((other) => other !== team && label(other) === label(team));
  return [label(team), hasTwin && [" ", h("small", {}, team.id)]];
}
