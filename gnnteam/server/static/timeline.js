// A staffing plan over time, by project or by person, with what would fill its empty seats.

import { button, h, singleClick, svg, tag } from "./dom.js";
import { lookUp, nameOf, skillName } from "./labels.js";
import { nameButton, newcomerTag } from "./people.js";
import { editProject, projects as listedProjects } from "./projects.js";
import { value } from "./request.js";
import { coverage, dotted } from "./teams.js";
import { capitalised, count, day, days, listed, money, quoted, sentence, share } from "./words.js";

const DAY = 86_400_000, MOST_TICKS = 8;

export async function timeline(plan) {
  await lookUp(plan.seats.map((seat) => seat.expert).filter(Boolean));
  const scale = timeScale(plan.projects), { filled, seats, projects, complete } = plan.summary;
  const gaps = new Map(plan.empty_seats.map((gap) => [plan.seats[gap.seat], gap]));
  const row = (seat, ...label) => h("li", { class: seat.expert ? null : "unfilled" },
    h("div", {}, label), track(seat, scale), gaps.has(seat) && whyEmpty(gaps.get(seat)));
  return [
    h("p", { class: "outcome" },
      `${filled} of ${count(seats, "seat")} filled; ${complete} of ${count(projects, "project")} complete.`,
      plan.summary.optimal && tag("proven best", "good")),
    h("div", { class: "timeline" }, axis(scale), (value("by") === "person" ? byPerson : byProject)(plan, row)),
  ];
}

const group = (name, heading, rows) => h("section", { "aria-label": name }, h("h3", {}, heading), h("ul", {}, rows));
const details = (...parts) => [" ", h("small", {}, dotted(parts))];
const duties = ({ role, allocation, covers, inferred }) =>
  details(role && h("b", {}, role), allocation !== 1 && `${share(allocation)} of the time`, ...coverage(covers, inferred));
const holder = ({ expert, project, newcomer }) =>
  expert ? [nameButton(expert, project), newcomer && newcomerTag()] : h("b", {}, "Empty seat");

function byProject(plan, row) {
  const withOwnSkills = listedProjects().filter((project) => project.skills?.length).map((project) => project.id);
  return plan.projects.map(({ id, start, end, cost, budget, skills, uncovered }) => {
    const price = cost > 0 && `price ${money(cost)}${budget == null ? "" : ` of ${money(budget)}`}`;
    const lead = withOwnSkills.includes(id) ? "needs" : "guessed from its description:";
    const needs = skills.length > 0 && `${lead} ${skills.map(skillName).join(", ")}`;
    const lacks = uncovered.length > 0 && tag(`lacks ${listed(uncovered.map(skillName))}`, "doubt");
    const rows = plan.seats.filter((seat) => seat.project === id).map((seat) => row(seat, holder(seat), duties(seat)));
    return group(id, [id, details(days(start, end), price, needs), lacks], rows);
  });
}

function byPerson(plan, row) {
  const ids = [...new Set(plan.seats.map((seat) => seat.expert).filter(Boolean))];
  ids.sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
  const seatsOf = (id) => plan.seats.filter((seat) => seat.expert === id).sort((a, b) => a.start.localeCompare(b.start));
  const rows = (id) => seatsOf(id).map((seat) => row(seat, seat.project, duties(seat)));
  return [
    plan.empty_seats.length > 0 && group("Empty seats", "Empty seats", rows(null)),
    ids.map((id) => group(nameOf(id), [nameButton(id), seatsOf(id)[0].newcomer && newcomerTag()], rows(id))),
  ];
}

/** A change to the list of projects is a button. One that only people can make, such as a hire, is a line of text. */
function whyEmpty({ project, reason, remedies }) {
  const isEdit = ({ hire, experts }) => !hire && !experts.length;
  const edit = (remedy) =>
    button(capitalised(wording(remedy)), singleClick(() => editProject(project, remedy.changes, remedy.drop)));
  const edits = remedies.filter(isEdit), others = remedies.filter((remedy) => !isEdit(remedy));
  return h("div", { class: "why" },
    h("p", {}, sentence(reason)),
    edits.length > 0 && h("div", { class: "remedies" }, edits.map(edit)),
    others.map(({ text }, n) => h("p", { class: "faint" }, sentence(n || edits.length ? `or ${text}` : text))));
}

function wording({ kind, text, changes, drop }) {
  if (kind === "start") return `move to ${days(changes.start, changes.end)}`;
  if (kind === "budget") return `raise the budget to ${money(changes.budget)}`;
  return kind === "project" ? `do without ${listed(drop.map(quoted))}` : text;
}

/** Whole months, from the first project's to the last one's. */
function timeScale(projects) {
  const month = (iso) => 12 * Number(iso.slice(0, 4)) + Number(iso.slice(5, 7)) - 1;
  const first = Math.min(...projects.map((each) => month(each.start)));
  const months = Math.max(...projects.map((each) => month(each.end))) - first + 1;
  const step = [1, 2, 3, 6].find((each) => months / each <= MOST_TICKS) ?? 12 * Math.ceil(months / 12 / MOST_TICKS);
  const startOf = (n) => Date.UTC(Math.floor(first / 12), (first % 12) + n);
  const percent = (time) => (100 * (time - startOf(0))) / (startOf(months) - startOf(0));
  return { percent, ticks: Array.from({ length: Math.ceil(months / step) }, (_, n) => startOf(n * step)) };
}

const rules = ({ percent, ticks }) =>
  ticks.map(percent).map((x) => svg("line", { x1: `${x}%`, x2: `${x}%`, y1: 0, y2: "100%" }));

function axis(scale) {
  const year = (time) => new Date(time).getUTCFullYear();
  const label = (time, n) => [
    year(time) !== year(scale.ticks[n - 1]) && svg("text", { x: `${scale.percent(time)}%`, dx: 4, y: 13 }, year(time)),
    svg("text", { x: `${scale.percent(time)}%`, dx: 4, y: 28 }, day(time, { month: "short" })),
  ];
  return h("div", { class: "axis", "aria-hidden": true }, svg("svg", {}, rules(scale), scale.ticks.map(label)));
}

function track({ start, end, allocation }, scale) {
  const from = scale.percent(Date.parse(start)), to = scale.percent(Date.parse(end) + DAY);
  const height = 4 + 10 * Math.min(allocation, 1);
  return h("div", { class: "track" },
    svg("svg", { role: "img", "aria-label": days(start, end) }, rules(scale),
      svg("rect", { x: `${from}%`, width: `${Math.max(to - from, 0.5)}%`, y: 14 - height / 2, height, rx: 3 },
        svg("title", {}, days(start, end)))));
}
