// Why no team was found, in the page's own words, with a button for each change that gives one.

import { run } from "./api.js";
import { allocation, period, withoutSkills } from "./bodies.js";
import { labelled, OBJECTIVES } from "./controls.js";
import { button, problem, singleClick } from "./dom.js";
import { freeOf, lookUp, nameOf, skillName } from "./labels.js";
import { hasTime } from "./people.js";
import { change, list, minus, plus, value } from "./request.js";
import { capitalised, days, inPercent, listed, money, quoted, share, splitAt } from "./words.js";

const who = ({ experts }) => listed(experts.map(nameOf));
const what = ({ skills }) => listed(skills.map((skill) => quoted(skillName(skill))));

function whyBarred(id) {
  if (list("exclude").includes(id)) return "is also excluded";
  if (period() && !hasTime(freeOf(id, period()), allocation())) return "is not free for the whole period";
  return "is unavailable or left out by another rule";
}

const CAUSES = {
  "unknown-skill": (cause) => `this data does not know ${what(cause)}`,
  "too-few-holders": (cause) => `nobody who may take part has ${what(cause)}`,
  "pinned-but-barred": (cause) => `${who(cause)} is pinned, but ${whyBarred(cause.experts[0])}`,
  quota: () => `too few people may take the seats under ${labelled("quota")}`,
  "too-few-people": () => "too few people may take part",
  "too-few-in-role": ({ roles }) => `too few people may take part as ${listed(roles)}`,
  disconnected: (cause) => cause.skills.length
    ? `no group that is linked by past work also has ${what(cause)}`
    : `no past work links ${who(cause)}`,
  rules: () => "no team keeps all the rules",
  "not-found": () => "no team was found that keeps all the rules",
};

const setting = (name, write = String) => (remedy) => [
  remedy.value == null ? `clear ${labelled(name)}` : `set ${labelled(name)} to ${write(remedy.value)}`,
  { [name]: remedy.value },
];

/** For each kind: its words, and its edits of the request. */
const REMEDIES = {
  budget: setting("budget", money),
  "max-size": setting("max_size"),
  "min-size": setting("min_size"),
  objective: setting("objective", (name) => quoted(OBJECTIVES.get(name)[0])),
  quota: (remedy) => (remedy.value ? setting("seats")(remedy) : ["keep no team seats", { quota: null, seats: null }]),
  unpin: (remedy) => [`unpin ${who(remedy)}`, { pin: minus("pin", ...remedy.experts) }],
  readmit: (remedy) => [`readmit ${who(remedy)}`, { exclude: minus("exclude", ...remedy.experts) }],
  place: () => ["allow any place", { region: null, near: null, within_km: null, timezone: null, overlap_hours: null }],
  "drop-skill": (remedy) => [`do without ${what(remedy)}`, withoutSkills(remedy.skills)],
  "respell-skill": (remedy) => {
    const skills = splitAt(";", remedy.value);
    return [`ask for ${what({ skills })} instead`, { skill: [...withoutSkills(remedy.skills).skill, ...skills] }];
  },
  role: (remedy) => remedy.roles.length
    ? setting(`role:${remedy.roles[0]}`)(remedy)
    : ["ask for no roles", Object.fromEntries(run.seats.map((role) => [`role:${role}`, null]))],
  start: (remedy, { start, end }) => [`move to ${days(start, end)}`, { start, end }],
  allocation: (remedy) => [`ask for ${share(remedy.value)} of their time`, { allocation: inPercent(remedy.value) }],
  period: () => ["allow any dates", { start: null, end: null, allocation: null }],
  replace: (remedy) => [
    `let several people replace ${who(remedy)}`,
    { replace: null, exclude: plus("exclude", value("replace")) },
  ],
};

export async function noTeam({ why, remedies }) {
  if (!CAUSES[why?.kind]) return null;
  await lookUp([why, ...remedies.flatMap(partsOf)].flatMap((each) => each.experts), [], period());
  const offered = remedies.filter((remedy) => partsOf(remedy).every((part) => REMEDIES[part.kind]));
  const advice = ["Try other skills, or fewer rules", "This gives a team:"][offered.length] ?? "Each of these gives a team:";
  return problem(`${CAUSES[why.kind](why)}. ${advice}`, offered.map(remedyButton));
}

const partsOf = (remedy) => (remedy.parts.length ? remedy.parts : [remedy]);

function remedyButton(remedy) {
  const parts = () => partsOf(remedy).map((part) => REMEDIES[part.kind](part, remedy.changes));
  const apply = () => change(parts().map(([, edits]) => edits).reduce(merged));
  return button(capitalised(listed(parts().map(([words]) => words))), singleClick(apply));
}

/** Two edits of one list both hold: what either adds is added, and what either removes is removed. */
function merged(first, second) {
  const edits = { ...first, ...second };
  for (const name of Object.keys(edits).filter((name) => Array.isArray(first[name]) && Array.isArray(second[name]))) {
    const isAdded = (item) => !list(name).includes(item);
    const isKept = (item) => first[name].includes(item) && second[name].includes(item);
    edits[name] = [...first[name], ...second[name]].filter((item) => isAdded(item) || isKept(item));
  }
  return edits;
}
