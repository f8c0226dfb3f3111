// The ranked list, with the evidence for each expert.

import { run } from "./api.js";
import { allocation, period } from "./bodies.js";
import { h, tag } from "./dom.js";
import { expertOf, freeOf, groupLabel, lookUp, nameOf, skillLabel, skillName } from "./labels.js";
import { choices, freeTag, nameButton, newcomerTag, pastTeam } from "./people.js";
import { list, value } from "./request.js";
import { chance, count, number } from "./words.js";

export async function expertList({ recommendations: experts }) {
  if (!experts.length) {
    return h("p", { class: "empty" }, "Nobody is left. Loosen the rules on place, or exclude fewer people.");
  }
  await lookUp(experts.map((each) => each.expert), [], period());
  const best = Math.max(...experts.map(ownScore));
  const subject = value("replace")
    ? `Who could replace ${nameOf(value("replace"))}. `
    : list("pin").length > 0 && "Who would join the pinned people. ";
  // Balanced by a protected column, a list keeps its old scores, since its own would tell who moved.
  const keepsScores = value("groups") && !("model_score" in experts[0]);
  const meaning =
    keepsScores ? "In this balanced list, each figure belongs to the place, not the person."
    : run.calibrated ? "The figure is the chance of being on such a team."
    : "Scores compare only within this list.";
  return [
    h("p", { class: "faint" }, subject, meaning),
    h("ol", { class: "ranking" }, experts.map((expert) => row(expert, best))),
  ];
}

const ownScore = (expert) => expert.model_score ?? expert.score;

function row(expert, best) {
  const id = expert.expert, score = ownScore(expert), roles = expertOf(id)?.roles ?? [];
  return h("li", {},
    h("span", { class: "rank", "aria-hidden": true }, expert.rank),
    h("div", { class: "who" },
      nameButton(id),
      roles.length > 0 && [" ", h("small", {}, roles.join(", "))],
      expert.group && tag(groupLabel(expert.group)),
      expert.newcomer && newcomerTag(),
      freeTag(freeOf(id, period()), allocation())),
    h("span", { class: "score" },
      run.calibrated && h("progress", { value: score, max: best, "aria-hidden": true }),
      run.calibrated ? chance(score) : number(score)),
    choices(id),
    expert.evidence && evidence(expert.evidence));
}

function evidence({ teams, skills, declared_skills, rests_on_declaration }) {
  if (!teams.length && !skills.length && !declared_skills.length && !rests_on_declaration) {
    return h("p", { class: "evidence faint" }, "Has no past team like this one; ranked by partners and general activity.");
  }
  const aside = (title, text) => text !== "" && h("span", { class: "faint", title }, ` · ${text}`);
  const shared = (team) => [
    aside("Shared context", Object.values(team.shared_context).flat().join(", ")),
    team.shared_skills.length > 0 && aside(team.shared_skills.join("; "), count(team.shared_skills.length, "shared skill")),
    aside("Shared words", team.shared_words.join(", ")),
    !team.shared_words.length && team.meaning > 0 && aside(null, "similar in meaning"),
  ];
  const declaration = [
    rests_on_declaration && "The figure rests on what they declare, more than on past teams.",
    declared_skills.length > 0 && `Declares ${declared_skills.map(skillName).join(", ")}.`,
  ].filter(Boolean).join(" ");
  const use = ({ skill, past_teams }) =>
    h("li", { title: `Used in ${count(past_teams, "past team")}` }, skillLabel(skill), ` ×${past_teams}`);
  return h("div", { class: "evidence" },
    declaration !== "" && h("p", { class: "faint" }, declaration),
    teams.length > 0 && h("ul", { class: "past-teams", "aria-label": "Past teams" },
      teams.map((team) => h("li", {}, pastTeam(team, teams), shared(team)))),
    skills.length > 0 && h("ul", { class: "chips", "aria-label": "Skills used" }, skills.map(use)));
}
