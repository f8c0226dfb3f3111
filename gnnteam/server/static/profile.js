// A person's profile. It is part of the address, so Back closes it and a link can open it.

import { get, latestOnly } from "./api.js";
import { period } from "./bodies.js";
import { $, button, clickDone, failed, h, show } from "./dom.js";
import { freeOf, learnSkills, lookUp, nameOf, skillLabel } from "./labels.js";
import { choices, freeTag, nameButton, newcomerTag, pastTeam } from "./people.js";
import { change, value } from "./request.js";
import { count, money } from "./words.js";

const FEW = 10, MOST = 1000;
const dialog = $("#profile"), heading = $("h2", dialog), content = $(".content", dialog);
const fresh = latestOnly();
let opened = {};

export async function drawProfile() {
  const id = value("profile"), signal = fresh();
  if (!id) return dialog.close();
  if (id !== opened.id || !dialog.open) {
    opened = { id, unfolded: new Set() };
    heading.textContent = nameOf(id);
    show(content, h("p", { class: "faint" }, "Loading…"));
    if (!dialog.open) dialog.showModal();
    heading.focus();
  }
  try {
    const expert = await get("profile", { id, k: opened.unfolded.size ? MOST : FEW }, signal);
    learnSkills(expert.skills);
    const others = [...expert.partners, ...expert.similar].map((other) => other.expert);
    await Promise.all([lookUp(others), lookUp([id], [], period())]);
    await clickDone();
    if (signal.aborted) return;
    heading.textContent = nameOf(id);
    show(content, profile(expert));
  } catch (error) {
    if (!signal.aborted) show(content, failed(error, drawProfile));
  }
}

function profile(expert) {
  const aside = (text) => [" ", h("span", { class: "faint unbroken" }, `· ${text}`)];
  const fact = ([name, text]) => {
    if (name === "available") return text === "false" && "unavailable";
    return text != null && `${name} ${name === "price" && isFinite(text) ? money(Number(text)) : text}`;
  };
  const facts = [`id ${expert.expert}`, count(expert.past_teams, "past team")];
  facts.push(...Object.entries(expert.attributes).map(fact).filter(Boolean));
  const use = ({ skill, past_teams }) => [skillLabel(skill), aside(count(past_teams, "team"))];
  const partner = (other) => [nameButton(other.expert), aside(count(other.joint_teams, "team"))];
  return [
    h("p", { class: "faint" },
      facts.join(" · "), expert.newcomer && newcomerTag(), freeTag(freeOf(expert.expert, period()))),
    value("view") !== "plan" && choices(expert.expert, "profile"),
    h("div", { class: "columns" },
      part("Declared skills", expert.declared_skills, skillLabel),
      part("Skills of past teams", expert.skills, use, expert.skill_count),
      part("Past teams", expert.teams, (team) => pastTeam(team, expert.teams), expert.past_teams),
      part("Has worked with", expert.partners, partner, expert.partner_count),
      part("Similar experts", expert.similar, (other) => nameButton(other.expert))),
  ];
}

function part(title, rows, row, total = rows.length) {
  const isUnfolded = opened.unfolded.has(title), shown = isUnfolded ? rows : rows.slice(0, FEW);
  const unfold = () => {
    opened.unfolded.add(title);
    drawProfile();
  };
  const rest = isUnfolded
    ? h("p", { class: "faint" }, `and ${(total - shown.length).toLocaleString("en")} more`)
    : button(`Show all ${total.toLocaleString("en")}`, unfold, { class: "small" });
  return total > 0 && h("section", { "aria-label": title },
    h("h3", {}, title), h("ul", {}, shown.map((each) => h("li", {}, row(each)))), total > shown.length && rest);
}

dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => {
  if (!value("profile") || dialog.open) return;
  if (history.state?.profiles) history.go(-history.state.profiles);
  else change({ profile: null });
});
