// The first view: teams and ranked experts for one piece of work.

import { checkRun, latestOnly, run } from "./api.js";
import { descriptionError, period, rankingBody, readDescription, teamsBody } from "./bodies.js";
import { drawChips } from "./boxes.js";
import { checkControls, commit, fillControls, offerControls } from "./controls.js";
import { $, button, clickDone, failed, h, problem, show } from "./dom.js";
import { expertList } from "./experts.js";
import { isUnknownExpert, lookUp } from "./labels.js";
import { panel } from "./panel.js";
import { noTeam } from "./remedies.js";
import { change, clear, list, minus, names } from "./request.js";
import { teamCards } from "./teams.js";
import { count, quoted } from "./words.js";

const PEOPLE = ["pin", "exclude", "replace"];
const fresh = latestOnly();
const teams = panel($("#teams"), {
  path: "form",
  render: teamCards,
  refusal: noTeam,
  summarise: (answer) => `${count(answer.teams.length, "team")} composed`,
});
const experts = panel($("#experts"), {
  path: "recommend",
  render: expertList,
  fileQuery: period,
  summarise: (answer) => `${count(answer.recommendations.length, "expert")} ranked`,
});

export async function drawFinding() {
  const signal = fresh();
  teams.wait();
  experts.wait();
  fillControls();
  drawChips();
  const mistakes = checkControls().map(({ name, message }) =>
    problem(message, button("Clear it", () => change({ [name]: null }))));
  $("#describe").setAttribute("aria-busy", true);
  // If names cannot be looked up, ids stand in for them, and the results say why.
  await Promise.allSettled([readDescription(), lookUp(PEOPLE.flatMap(list), list("skill"))]);
  await clickDone();
  if (signal.aborted) return;
  $("#describe").setAttribute("aria-busy", false);
  drawChips();
  show($("#describe-problem"), descriptionError() && failed(descriptionError(), drawFinding));
  const problems = [...mistakes, ...strangers()];
  const [forTeams, forExperts] = problems.length ? [null, null] : [teamsBody(), rankingBody()];
  show($("#mistakes"), problems);
  $("#welcome").hidden = Boolean(problems.length || forTeams || forExperts);
  $("#no-skills").hidden = !forExperts || Boolean(forTeams);
  $("#to-results").hidden = !(forTeams || forExperts);
  teams.ask(forTeams);
  experts.ask(forExperts);
}

/** A link may name somebody whom the run no longer has. */
const strangers = () => PEOPLE.flatMap((name) => list(name).filter(isUnknownExpert).map((id) =>
  problem(`Nobody has the id ${quoted(id)}`, button("Take them out", () => change({ [name]: minus(name, id) })))));

function describe() {
  commit($("#text"));
  change({ drop: null });
  checkRun().catch(() => {}); // The results report a server that cannot be reached.
}

addEventListener("runchange", () => {
  offerControls();
  const example = (text) => h("li", {}, button(text, () => {
    $("#describe .primary").focus();
    change({ text, drop: null });
  }));
  show($("#examples"), run.examples.map(example));
});
$("#describe .primary").addEventListener("click", describe);
$("#text").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  describe();
});
// On a phone the results begin below the screen, and by keyboard they are many stops away.
$("#to-results").addEventListener("click", () => {
  $("#results").focus({ preventScroll: true });
  $("#results").scrollIntoView();
});
$("#finding .reset").addEventListener("click", () => {
  clear(names().filter((name) => name !== "project"));
  $("#text").focus();
});
