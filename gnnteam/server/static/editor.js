// The dialog in which one project is typed in or changed.

import { run } from "./api.js";
import { completeSkill } from "./boxes.js";
import { labelOf, misfitIn, seatFields } from "./controls.js";
import { $, h, problem, reveal, show } from "./dom.js";
import { skillLabel } from "./labels.js";
import { chip, nameBox } from "./namebox.js";
import { addProjects, editProject, projects, seatsOf } from "./projects.js";
import { inPercent, parseNumber, quoted, splitAt } from "./words.js";

const dialog = $("#editor"), form = $("form", dialog);
const skillBox = nameBox($("#project-skill"), { complete: completeSkill, add: (added) => setSkills([...skills, ...added]) });
const controls = () => [...form.elements].filter((control) => control.name);
const typed = (name) => form.elements[`project-${name}`].value.trim();
let edited, skills, before;

/** Without an id, for a new project. */
export function openEditor(id = null) {
  edited = projects().find((project) => project.id === id);
  const project = edited ?? {};
  $("h2", dialog).textContent = edited ? "Change the project" : "Add a project";
  $("#project-seats").replaceChildren(...seatFields());
  $("#project-context").replaceChildren(...run.context.map((column) =>
    h("label", {}, column, h("input", { name: `given:${column}`, placeholder: "Any" }))));
  const allocation = project.allocation && inPercent(project.allocation);
  before = new Map([
    ...Object.entries({ ...project, allocation }).map(([name, given]) => [`project-${name}`, given]),
    ...seatsOf(project).map(([role, seats]) => [`role:${role}`, seats]),
    ...Object.entries(project.given ?? {}).map(([column, values]) => [`given:${column}`, [values].flat().join("; ")]),
  ].map(([name, given]) => [name, String(given ?? "")]));
  for (const control of controls()) control.value = before.get(control.name) ?? "";
  skillBox.discard();
  setSkills(project.skills ?? []);
  show($("#editor-problem"));
  dialog.showModal();
}

function setSkills(next) {
  skills = [...new Set(next)];
  const remove = (name) => () => setSkills(skills.filter((each) => each !== name));
  show($("#project-skills"), skills.map((name) => chip(skillLabel(name), `Remove ${name}`, remove(name))));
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
  const filled = (prefix) => controls()
    .filter((control) => control.name.startsWith(prefix) && control.value.trim())
    .map((control) => [control.name.slice(prefix.length), control.value.trim()]);
  return {
    id: typed("id"),
    start: typed("start"),
    end: typed("end"),
    text: typed("text"),
    skills,
    roles: filled("role:").filter(([, seats]) => parseNumber(seats) !== 0).map((pair) => pair.join("=")).join("; "),
    size: number("size"),
    allocation: number("allocation", 100),
    budget: number("budget"),
    priority: number("priority"),
    given: Object.fromEntries(filled("given:").map(([column, text]) => [column, splitAt(";", text)])),
  };
}

async function save(event) {
  event.preventDefault();
  const isSettled = await skillBox.settled(), project = typedProject();
  const doubt = isSettled ? null : "Choose or dismiss the skill that is in doubt";
  const mistake = controls().map(mistakeIn).find(Boolean) ?? doubt ?? mistakeOf(project);
  show($("#editor-problem"), mistake && problem(mistake));
  if (mistake) return reveal($("#editor-problem"));
  dialog.close();
  if (edited) editProject(edited.id, project);
  else addProjects([project]);
}

form.addEventListener("submit", save);
$(".close", dialog).addEventListener("click", () => dialog.close());
addEventListener("discardtyping", () => dialog.close());
