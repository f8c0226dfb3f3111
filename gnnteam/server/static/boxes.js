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

let contextColumns = null;

/** A box for each context column of the run, such as the client. */
export function offerContext() {
  if (contextColumns === JSON.stringify(run.context)) return;
  contextColumns = JSON.stringify(run.context);
  $("#context").replaceChildren(...run.context.map((column, n) => {
    const input = h("input", { id: `given-${n}`, maxlength: 1000, placeholder: "Any" }), name = `given:${column}`;
    const field = h("div", { class: "field" },
      h("label", { for: input.id }, column), input, h("ul", { class: "chips", "aria-label": `Chosen: ${column}` }));
    const add = (added) => change({ [name]: plus(name, ...added) });
    nameBox(input, { complete: completeFrom("context", { column }), add });
    return field;
  }));
}

export function drawChips() {
  const skill = (kind) => (name) => {
    const label = [skillLabel(name), isUnknownSkill(name) && tag("unknown", "doubt")];
    return chip(label, `Remove ${name}`, () => change(withoutSkills([name])), kind);
  };
  show($("#skills"), addedSkills().map(skill()), describedSkills().map(skill("guessed")));
  $("#guessed").hidden = !describedSkills().length;

  const values = (name, read = () => list(name)) => read().map((item) =>
    chip(item, `Remove ${item}`, () => change({ [name]: read().filter((each) => each !== item) })));
  run.context.forEach((column, n) => show($(".chips", $("#context").children[n]), values(`given:${column}`)));
  show($("#regions"), values("region", regions));
  if (regions().length) $("#regions").closest("details").open = true;

  const person = (name, state, undo) =>
    list(name).map((id) => chip([h("small", {}, state), " ", nameOf(id)], `${undo} ${nameOf(id)}`, () => putOn(null, id)));
  show($("#pinned"), person("pin", "Pinned", "Unpin"));
  show($("#excluded"), person("replace", "Replacing", "Stop replacing"), person("exclude", "Excluded", "Readmit"));
}

const findPeople = async (q, signal) =>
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
