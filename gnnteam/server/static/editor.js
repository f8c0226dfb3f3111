// The dialog in which one project is typed in or changed.

import { completeSkill, contextBoxes, findPeople, personChip } from "./boxes.js";
import { labelOf, misfitIn, seatFields } from "./controls.js";
import { $, problem, reveal, show } from "./dom.js";
import { lookUp, skillLabel } from "./labels.js";
import { chip, nameBox } from "./namebox.js";
import { picker } from "./picker.js";
import { addProjects, editProject, projects, seatsOf } from "./projects.js";
import { inPercent, parseNumber, quoted } from "./words.js";

const dialog = $("#editor"), form = $("form", dialog);
const skillBox = nameBox($("#project-skill"), { complete: completeSkill, add: (added) => addTo("skills", added) });
const context = contextBoxes($("#project-context"), (column, added) => addTo(`given:${column}`, added));
const nameBoxes = () => [skillBox, ...context()];
const controls = () => [...form.elements].filter((control) => control.name);
const typed = (name) => form.elements[`project-${name}`].value.trim();
// `chosen` has the lists that are shown as chips, by field, and `before` the other fields' texts at the start.
let edited, chosen, before;
const itemsOf = (field) => chosen.get(field) ?? [];

/** Without an id, for a new project. */
export function openEditor(id = null) {
  edited = projects().find((project) => project.id === id);
  const project = edited ?? {};
  $("h2", dialog).textContent = edited ? "Change the project" : "Add a project";
  $("#project-seats").replaceChildren(...seatFields());
  const allocation = project.allocation && inPercent(project.allocation);
  before = new Map([
    ...Object.entries({ ...project, allocation }).map(([name, given]) => [`project-${name}`, given]),
    ...seatsOf(project).map(([role, seats]) => [`role:${role}`, seats]),
  ].map(([name, given]) => [name, String(given ?? "")]));
  for (const control of controls()) control.value = before.get(control.name) ?? "";
  for (const input of form.querySelectorAll("[role=combobox]")) input.value = "";
  for (const box of nameBoxes()) box.discard();
  chosen = new Map([
    ...["skills", "with", "without"].map((field) => [field, project[field]]),
    ...Object.entries(project.given ?? {}).map(([column, values]) => [`given:${column}`, [values].flat()]),
  ]);
  drawChips();
  show($("#editor-problem"));
  dialog.showModal();
}

function addTo(field, items) {
  chosen.set(field, [...new Set([...itemsOf(field), ...items])]);
  drawChips();
}

function removeFrom(field, item) {
  chosen.set(field, itemsOf(field).filter((each) => each !== item));
  drawChips();
}

async function drawChips() {
  const names = (field, label) =>
    itemsOf(field).map((name) => chip(label(name), `Remove ${name}`, () => removeFrom(field, name)));
  show($("#project-skills"), names("skills", skillLabel));
  for (const { column, chips } of context()) show(chips, names(`given:${column}`, String));

  await lookUp([...itemsOf("with"), ...itemsOf("without")]).catch(() => {}); // Ids then stand in for names.
  const people = (field, state, undo) =>
    itemsOf(field).map((id) => personChip(id, state, undo, () => removeFrom(field, id)));
  show($("#project-with"), people("with", "Pinned", "Unpin"));
  show($("#project-without"), people("without", "Excluded", "Readmit"));
}

function personBox(input, field, opposite) {
  const choose = ({ expert }) => {
    removeFrom(opposite, expert);
    addTo(field, [expert]);
  };
  picker(input, { suggest: findPeople, choose });
}

/** A field as a file had it, such as "1 at 20%" for a role, has passed the server's reader already. */
function mistakeIn(control) {
  const text = control.value.trim();
  if (control.required && !text) return `${quoted(labelOf(control))} is needed`;
  return text && text !== before.get(control.name) ? misfitIn(control, text) : null;
}

function mistakeOf(project) {
  const isTaken = project.id !== edited?.id && projects().some((other) => other.id === project.id);
  if (isTaken) return `Another project is called ${quoted(project.id)}`;
  if (project.end < project.start) return "The project ends before it starts";
  if (project.skills.length || project.text || project.roles || project.size) return null;
  return "Say what the project needs: a description, skills or people";
}

function typedProject() {
  const number = (name, unit = 1) => {
    if (typed(name) === before.get(`project-${name}`)) return edited?.[name]; // Such as the priority "high".
    return typed(name) ? parseNumber(typed(name)) / unit : null;
  };
  const seats = controls()
    .filter((control) => control.name.startsWith("role:") && control.value.trim() && parseNumber(control.value) !== 0)
    .map((control) => `${control.name.slice("role:".length)}=${control.value.trim()}`);
  const given = context().map(({ column }) => [column, itemsOf(`given:${column}`)]);
  return {
    id: typed("id"),
    start: typed("start"),
    end: typed("end"),
    text: typed("text"),
    skills: itemsOf("skills"),
    roles: seats.join("; "),
    size: number("size"),
    allocation: number("allocation", 100),
    budget: number("budget"),
    priority: number("priority"),
    with: itemsOf("with"),
    without: itemsOf("without"),
    given: Object.fromEntries(given.filter(([, values]) => values.length)),
  };
}

async function nameInDoubt() {
  const settled = await Promise.all(nameBoxes().map((box) => box.settled()));
  if (!settled.every(Boolean)) return "Choose or dismiss the name that is in doubt";
  const unchosen = [$("#project-pin"), $("#project-exclude")].find((input) => input.value.trim());
  return unchosen ? `Choose a person for ${quoted(labelOf(unchosen))}, or empty it` : null;
}

async function save(event) {
  event.preventDefault();
  const doubt = await nameInDoubt(), project = typedProject();
  const mistake = controls().map(mistakeIn).find(Boolean) ?? doubt ?? mistakeOf(project);
  show($("#editor-problem"), mistake && problem(mistake));
  if (mistake) return reveal($("#editor-problem"));
  dialog.close();
  if (edited) editProject(edited.id, project);
  else addProjects([project]);
}

personBox($("#project-pin"), "with", "without");
personBox($("#project-exclude"), "without", "with");
form.addEventListener("submit", save);
$(".close", dialog).addEventListener("click", () => dialog.close());
addEventListener("discardtyping", () => dialog.close());
