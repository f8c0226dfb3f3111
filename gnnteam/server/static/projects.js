// The list of projects. Each is a row as `/staff` takes it, kept in the address as JSON.

import { change, list } from "./request.js";
import { splitAt } from "./words.js";

/** A link that was cut short loses its last project, and `isDamaged` says so. */
function parsed(text) {
  try {
    const project = JSON.parse(text);
    return typeof project.id === "string" ? project : null;
  } catch {
    return null;
  }
}

export const projects = () => list("project").map(parsed).filter(Boolean);
export const isDamaged = () => projects().length < list("project").length;

const isStated = ([, given]) => given != null && (typeof given === "number" || Object.keys(given).length > 0);

export function setProjects(rows) {
  change({ project: rows.map((row) => JSON.stringify(Object.fromEntries(Object.entries(row).filter(isStated)))) });
}

/** A row takes the place of the project with its id. The others are added. */
export function addProjects(rows) {
  const byId = new Map([...projects(), ...rows].map((row) => [row.id, row]));
  setProjects([...byId.values()]);
}

/** Change one project's fields, and take out those that are `dropped`. */
export function editProject(id, changes, dropped = []) {
  const kept = projects().filter((row) => !dropped.includes(row.id));
  setProjects(kept.map((row) => (row.id === id ? { ...row, ...changes } : row)));
}

/** A project's roles as pairs of a role and what it asks for, such as "2" or "1 at 20%". */
export const seatsOf = ({ roles = {} }) =>
  typeof roles === "string" ? splitAt(";", roles).map((part) => splitAt("=", part)) : Object.entries(roles);
