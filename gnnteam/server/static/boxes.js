// The boxes for skills, context, places and people, and the chips beneath them.

import { get, run } from "./api.js";
import { addedSkills, describedSkills, regions, withoutSkills, withSkills } from "./bodies.js";
import { $, h, show, tag } from "./dom.js";
import { isUnknownSkill, keywordsOf, learnSkills, nameOf, skillLabel, skillName } from "./labels.js";
import { chip, nameBox } from "./namebox.js";
import { openProfile, putOn } from "./people.js";
import { picker } from "./picker.js";
import { change, list, plus } from "./request.js";
import { count } from "./words.js";

export const completeSkill = async (q, signal) =>
  learnSkills(await get("skills", { q }, signal)).map(({ skill, past_teams, match }) => ({
    name: skill,
    label: skillName(skill),
    hint: keywordsOf(skill),
    detail: [keywordsOf(skill), count(past_teams, "team")].filter(Boolean).join(" · "),
    match,
  }));

const completeFrom = (path, query) => async (q, signal) =>
  (await get(path, { ...query, q }, signal)).map(({ name, match }) => ({ name, label: name, match }));

/**
 * Keeps in `container` a box for each context column of the run, such as the client. `add(column, values)` takes what
 * is typed. Returns a function that gives the boxes, each with its `column` and its list of `chips`.
 */
export function contextBoxes(container, add) {
  let boxes = [];
  const box = (column, n) => {
    const input = h("input", { id: `${container.id}-${n}`, maxlength: 1000, placeholder: "Any" });
    const chips = h("ul", { class: "chips", "aria-label": `Chosen: ${column}` });
    container.append(h("div", { class: "field" }, h("label", { for: input.id }, column), input, chips));
    const complete = completeFrom("context", { column });
    return { column, chips, ...nameBox(input, { complete, add: (values) => add(column, values) }) };
  };
  addEventListener("runchange", () => {
    if (JSON.stringify(boxes.map((each) => each.column)) === JSON.stringify(run.context)) return;
    container.replaceChildren();
    boxes = run.context.map(box);
  });
  return () => boxes;
}

const context = contextBoxes($("#context"), (column, added) =>
  change({ [`given:${column}`]: plus(`given:${column}`, ...added) }));

export const personChip = (id, state, undo, onclick) =>
  chip([h("small", {}, state), " ", nameOf(id)], `${undo} ${nameOf(id)}`, onclick);

export function drawChips() {
  const skill = (kind) => (name) => {
    const label = [skillLabel(name), isUnknownSkill(name) && tag("unknown", "doubt")];
    return chip(label, `Remove ${name}`, () => change(withoutSkills([name])), kind);
  };
  show($("#skills"), addedSkills().map(skill()), describedSkills().map(skill("guessed")));
  $("#guessed").hidden = !describedSkills().length;

  const values = (name, read = () => list(name)) => read().map((item) =>
    chip(item, `Remove ${item}`, () => change({ [name]: read().filter((each) => each !== item) })));
  for (const { column, chips } of context()) show(chips, values(`given:${column}`));
  show($("#regions"), values("region", regions));
  if (regions().length) $("#regions").closest("details").open = true;

  const person = (name, state, undo) => list(name).map((id) => personChip(id, state, undo, () => putOn(null, id)));
  show($("#pinned"), person("pin", "Pinned", "Unpin"));
  show($("#excluded"), person("replace", "Replacing", "Stop replacing"), person("exclude", "Excluded", "Readmit"));
}

export const findPeople = async (q, signal) =>
  (await get("experts", { q }, signal)).map(({ expert, name, past_teams }, _, all) => ({
    expert,
    label: name || expert,
    detail: `${count(past_teams, "team")} · ${expert}`,
    isSure: all.length === 1 || expert === q.trim(),
  }));

nameBox($("#skill"), { complete: completeSkill, add: (added) => change(withSkills(added)) });
nameBox($("#region"), {
  complete: completeFrom("places", { matches: true }),
  add: (added) => change({ region: [...regions(), ...added] }),
});
picker($("#person"), { suggest: findPeople, choose: (item) => openProfile(item.expert) });
