// The second view: a list of projects, and the plan that staffs them all.

import { latestOnly, post } from "./api.js";
import { $, announce, button, failed, h, problem, reveal, show } from "./dom.js";
import { openEditor } from "./editor.js";
import { panel } from "./panel.js";
import { addProjects, editProject, isDamaged, projects, setProjects } from "./projects.js";
import { change, clear, value } from "./request.js";
import { timeline } from "./timeline.js";
import { count, days, sentence } from "./words.js";

const LARGEST_FILE = 750_000; // As base64 it fills a request.
const freshReading = latestOnly();
const plan = panel($("#plan"), {
  path: "staff",
  render: timeline,
  summarise: ({ summary }) => `${summary.filled} of ${count(summary.seats, "seat")} filled`,
});

export function drawPlanning() {
  const rows = projects();
  show($("#projects"), rows.map(entry));
  show($("#damaged"),
    isDamaged() && problem("Part of this link is missing", button("Go on with the rest", () => setProjects(projects()))));
  $("#by").value = value("by");
  $("#plan-welcome").hidden = rows.length > 0;
  plan.ask(rows.length && !isDamaged() ? { projects: rows } : null);
}

function entry({ id, start, end }) {
  return h("li", {},
    h("span", {},
      button(id, () => openEditor(id), { class: "name", "aria-label": `Edit ${id}` }),
      h("small", {}, days(start, end))),
    button("×", () => editProject(id, {}, [id]), { "aria-label": `Remove ${id}` }));
}

/** The server reads the table, as `gnnteam staff` would. Returns whether it could. */
async function readTable(file) {
  const signal = freshReading(), remarks = $("#reading");
  show(remarks, h("p", { class: "faint" }, `Reading ${file.name}…`));
  try {
    if (file.size > LARGEST_FILE) {
      throw new Error(`The file is above ${LARGEST_FILE / 1000} kB; keep only its table of projects`);
    }
    const { projects: rows, notes } = await post("projects/read", { name: file.name, base64: await base64(file) }, signal);
    addProjects(rows);
    show(remarks, notes.map((note) => h("p", { class: "note" }, sentence(note))));
    announce(`${count(rows.length, "project")} read`);
    return true;
  } catch (error) {
    if (signal.aborted) return false;
    show(remarks, failed(error, () => readTable(file)));
    reveal(remarks);
    return false;
  }
}

const base64 = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
  reader.onerror = () => reject(reader.error);
  reader.readAsDataURL(file);
});

async function readPasted() {
  const text = $("#table").value;
  if (text.trim() && (await readTable(new File([text], "the pasted table"))) && $("#table").value === text) $("#table").value = "";
}

$("#add-project").addEventListener("click", () => openEditor());
$("#read-table").addEventListener("click", readPasted);
$("#table").addEventListener("input", (event) => event.inputType === "insertFromPaste" && readPasted());
$("#upload").addEventListener("click", () => $("#file").click());
$("#file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await readTable(target.files[0]);
  target.value = ""; // So that the same file can be chosen again, once it is corrected.
});
$("#by").addEventListener("change", ({ target }) => change({ by: target.value }));
$("#planning .reset").addEventListener("click", () => clear(["project", "by"]));
addEventListener("discardtyping", () => {
  freshReading();
  $("#table").value = "";
});
addEventListener("requestchange", () => show($("#reading"))); // Its remarks were on the list as it was read.
