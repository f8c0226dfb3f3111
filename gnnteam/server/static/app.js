// Draws the page anew whenever the request or the run changes.

import { checkRun, get, run } from "./api.js";
import { $, announce, button, clickDone, failed, h, show } from "./dom.js";
import { drawFinding } from "./finding.js";
import { drawPlanning } from "./planning.js";
import { drawProfile } from "./profile.js";
import { change, value } from "./request.js";
import { count } from "./words.js";

const WATCH_MS = 2000;

function draw() {
  const isPlanning = value("view") === "plan";
  for (const tab of $("nav").children) tab.setAttribute("aria-current", (tab.value === "plan") === isPlanning && "page");
  $("#finding").hidden = isPlanning;
  $("#planning").hidden = !isPlanning;
  if (isPlanning) drawPlanning();
  else drawFinding();
  drawProfile();
}

function introduce({ detail: { isUpdate } }) {
  const sizes = [count(run.experts, "expert"), count(run.teams, "past team"), count(run.skills, "skill")];
  $("#summary").textContent = [run.data, ...sizes].join(" · ");
  $("#credit").textContent = run.credit && `Data: ${run.credit}.`;
  if (!isUpdate) return;
  const time = new Date().toLocaleTimeString("en-GB", { timeStyle: "short" });
  show($("#updated"), h("p", { class: "note" }, `The data changed at ${time}, and this page was refreshed.`,
    button("×", () => show($("#updated")), { "aria-label": "Dismiss" })));
}

/** Any answer from another state of the run leads to `runchange`. A server that is back is asked again. */
async function watch(wasReached = true) {
  const isReached = document.hidden ? wasReached : await get("health").then(() => true, () => false);
  if (isReached && !wasReached) draw();
  setTimeout(watch, WATCH_MS, isReached);
}

async function copyLink({ target }) {
  try {
    await navigator.clipboard.writeText(location.href);
  } catch {
    return prompt("Copy this link:", location.href); // Plain HTTP has no clipboard.
  }
  announce("Link copied");
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy link"), 2000);
}

async function start() {
  show($("#problem"));
  try {
    await checkRun();
  } catch (error) {
    return show($("#problem"), failed(error, start));
  }
  watch();
}

addEventListener("runchange", introduce);
for (const name of ["runchange", "requestchange"]) {
  addEventListener(name, async () => {
    await clickDone();
    if (run) draw();
  });
}
for (const tab of $("nav").children) tab.addEventListener("click", () => change({ view: tab.value }));
for (const each of document.querySelectorAll(".share")) each.addEventListener("click", copyLink);
$("#request").addEventListener("submit", (event) => event.preventDefault());
start();
