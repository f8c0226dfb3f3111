// The fields for rules. Each writes what was typed into the request, and is filled from there.

import { run } from "./api.js";
import { $, h, reveal, show } from "./dom.js";
import { groupLabel } from "./labels.js";
import { change, list, names, value } from "./request.js";
import { isDay, parseNumber, quoted } from "./words.js";

/** The objectives that the page offers: what to call the choice, and the figure. */
export const OBJECTIVES = new Map(Object.entries({
  fit: ["Likeliest people", "Fit"],
  size: ["Fewest people", "People"],
  price: ["Lowest price", "Price"],
  "spanning-tree": ["Closest working ties", "Cost of ties"],
  load: ["Lowest load", "Load"],
  geographic: ["Shortest distance", "Km apart"],
  timezone: ["Closest time zones", "Hours apart"],
}));
/** A field, and the one without which it means nothing. */
const NEEDS = {
  within_km: "near", overlap_hours: "timezone", seats: "quota", start: "end", end: "start", allocation: "start",
};
const HALF_A_DATE = "…";

const form = $("#request");
const controls = () => [...form.elements].filter((control) => control.name);
let filledWith = new WeakMap();

export const labelOf = (control) => control.labels[0].firstChild.textContent.trim();
export const labelled = (name) => quoted(labelOf(form.elements[name]));
export const amount = (name) => (value(name) ? parseNumber(value(name)) : undefined);
export const amountOrDefault = (name) => amount(name) ?? Number(form.elements[name].placeholder);
const seatCount = () => run.seats.reduce((sum, role) => sum + (amount(`role:${role}`) ?? 0), 0);

/** A field for the number of people in each role. */
export const seatFields = () => run.seats.map((role) =>
  h("label", {}, role,
    h("input", { name: `role:${role}`, inputmode: "numeric", "data-range": "0 100", placeholder: "0" })));

/** Offer what this run's data supports, and nothing else. */
export function offerControls() {
  const supported = [
    ...run.features,
    ...run.objectives.filter((name) => name === "price"),
    ...["roles", "seats"].filter((name) => run[name].length),
  ];
  for (const each of document.querySelectorAll("[data-needs]")) {
    each.hidden = !each.dataset.needs.split(" ").some((name) => supported.includes(name));
  }
  const offer = (name, options) => {
    const menu = form.elements[name];
    show(menu, menu.options[0].cloneNode(true), options.map(([value, label = value]) => h("option", { value }, label)));
  };
  offer("objective", [...OBJECTIVES]
    .filter(([name]) => run.objectives.includes(name))
    .map(([name, [label]]) => [name, label]));
  offer("role", run.roles.map((name) => [name]));
  offer("groups", run.groups.map((name) => [name]));
  offer("method", run.methods.map((name) => [name]));
  offer("quota", Object.entries(run.quotas)
    .flatMap(([column, values]) => values.map((value) => [`${column}=${value}`, `${column}: ${groupLabel(value)}`])));
  show($("#seats"), seatFields());
  filledWith = new WeakMap();
}

/** What is being typed stays, unless that field of the request has changed. */
export function fillControls() {
  for (const control of controls()) {
    const now = value(control.name);
    if (filledWith.get(control) === now) continue;
    filledWith.set(control, now);
    control.value = now;
    if (now) control.closest("details")?.setAttribute("open", "");
  }
  $("#balancing").hidden = !value("groups");
}

/** Marks the fields that cannot be used as they are, and returns them as `{name, message}`. */
export function checkControls() {
  const mistakes = controls().map((control) => {
    const message = mistakeIn(control, value(control.name));
    mark(control, message);
    return message && { name: control.name, message };
  });
  const offered = [...run.seats.map((role) => `role:${role}`), ...run.context.map((column) => `given:${column}`)];
  const strays = names().filter((name) => /^(role|given):/.test(name) && !offered.includes(name));
  if (list("region").length && !run.features.includes("regions")) strays.push("region");
  const lacking = (name) => ({ name, message: `This data has no ${quoted(name.replace(/^\w+:/, ""))}` });
  return [...mistakes.filter(Boolean), ...strays.map(lacking)];
}

function mistakeIn(control, text) {
  if (!text) return null;
  const { name } = control, label = quoted(labelOf(control));
  if (control.closest("[data-needs][hidden]")) return `${label} cannot be used with this data`;
  const choices = control.options && [...control.options].map((option) => option.value);
  if (choices && !choices.includes(text)) return `${label} has no choice ${quoted(text)}`;
  const misfit = misfitIn(control, text);
  if (misfit) return misfit;
  if (NEEDS[name] && !value(NEEDS[name])) return `${label} also needs ${labelled(NEEDS[name])}`;
  if (name === "max_size" && amount(name) < amount("min_size")) return `${label} is below ${labelled("min_size")}`;
  if (name === "max_size" && amount(name) < seatCount()) return `${label} is below the seats under “Roles”`;
  if (name === "end" && isDay(value("start")) && text < value("start")) return `${label} is before ${labelled("start")}`;
  return null;
}

/** Why a text is not the date or the number that a field takes. `data-range` has its least and any most. */
export function misfitIn(control, text) {
  const label = quoted(labelOf(control));
  if (control.type === "date") return isDay(text) ? null : `${label} needs a whole date`;
  if (!control.dataset.range) return null;
  const [least, most = Infinity] = control.dataset.range.split(" ").map(Number);
  const number = parseNumber(text), mustBeWhole = control.getAttribute("inputmode") === "numeric";
  if (number >= least && number <= most && (!mustBeWhole || Number.isInteger(number))) return null;
  const range = most < Infinity ? ` from ${least} to ${most}` : "";
  return `${label} takes one ${mustBeWhole ? "whole " : ""}number${range}, not ${quoted(text)}`;
}

function mark(control, message) {
  const id = `mistake-${encodeURIComponent(control.name)}`, old = document.getElementById(id);
  if (old?.textContent === `${message}.`) return;
  old?.remove();
  for (const name of ["aria-invalid", "aria-describedby"]) control.removeAttribute(name);
  if (!message) return;
  const remark = h("p", { id, class: "mistake" }, `${message}.`);
  control.setAttribute("aria-invalid", true);
  control.setAttribute("aria-describedby", id);
  (control.closest(".pair") ?? control.labels[0]).after(remark);
  reveal(remark);
}

export function commit(control) {
  const typed = control.validity.badInput ? HALF_A_DATE : control.value.trim();
  if (typed === value(control.name)) return;
  filledWith.set(control, typed);
  change({ [control.name]: typed, ...(control.name === "text" && { drop: null }) });
}

form.addEventListener("change", ({ target }) => {
  const isUnfinished = target.type === "date" && !isDay(target.value); // It reports every digit of a year.
  if (target.name && !isUnfinished) commit(target);
});
form.addEventListener("focusout", ({ target }) => target.matches("input[name], textarea") && commit(target));
addEventListener("discardtyping", () => (filledWith = new WeakMap()));
show($("#zones"), Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })));
