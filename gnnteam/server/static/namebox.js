// A box for names that the run knows, such as skills. What it is not sure of, it asks about.

import { button, clickDone, h, show } from "./dom.js";
import { picker } from "./picker.js";
import { quoted, splitAt } from "./words.js";

const OFFERED = 3;

export const chip = (label, action, onclick, kind = null) =>
  h("li", { class: kind }, h("span", {}, label), button("×", onclick, { "aria-label": action }));

/** `complete(typed, signal)` gives items of `{name, label, hint, detail, match}`, and `add(names)` takes some. */
export function nameBox(input, { complete, add }) {
  const remarks = h("ul", { class: "remarks", "aria-live": "polite" });
  // A remark is `{typed}` while it is looked up, and then gains `offers`, an `error` or what it was `completed` to.
  let open = [], queue = Promise.resolve();

  async function update(next) {
    open = next;
    await clickDone();
    show(remarks, open.map(remark));
  }

  function remark(entry) {
    const { typed, offers, error, completed } = entry;
    const dismiss = () => update(open.filter((each) => each.typed !== typed));
    const instead = (label, action) => button(label, () => dismiss().then(action));
    const doubt = (...parts) => chip(parts, `Dismiss ${typed}`, dismiss, "doubt");
    if (completed) return h("li", { class: "faint" }, `Completed ${quoted(typed)} to ${completed.label}.`);
    if (error) return doubt(`${quoted(typed)} was not added. ${error.message}. `, instead("Try again", () => submit(typed)));
    if (!offers) return h("li", { class: "faint" }, `Looking up ${quoted(typed)}…`);
    if (!offers.length) return doubt(`Nothing matches ${quoted(typed)}.`);
    const offer = ({ name, label, hint }) => instead([label, hint ? [" ", h("small", {}, hint)] : null], () => add([name]));
    return doubt(`For ${quoted(typed)}, did you mean`, offers.map((item) => [" ", offer(item)]));
  }

  /** A name may hold a comma, so each stretch between semicolons is also tried whole. */
  async function resolve(typed, mayComplete) {
    const lookUp = async (text) => ({ typed: text, found: await complete(text) });
    const stretches = await Promise.all(splitAt(";", typed).map(async (stretch) => {
      const [whole, ...parts] = await Promise.all([...new Set([stretch, ...splitAt(",", stretch)])].map(lookUp));
      return whole.found[0]?.match === "exact" || !parts.length ? [whole] : parts;
    }));
    return stretches.flat().map(({ typed, found }, _, all) => {
      const [best] = found;
      if (best?.match === "exact") return { name: best.name };
      const completes = best?.match === "completion" && mayComplete && all.length === 1;
      if (completes) return { name: best.name, typed, completed: best };
      return { typed, offers: found.slice(0, OFFERED) };
    });
  }

  /** The box is free for more at once. Names are added in the order typed, whichever reply comes first. */
  function enqueue(typed, resolving) {
    const pending = { typed };
    update([...open.filter((each) => !each.completed && each.typed !== typed), pending]);
    queue = Promise.all([resolving, queue]).then(([entries]) => {
      if (!open.includes(pending)) return;
      update(open.flatMap((each) => (each === pending ? entries.filter((entry) => entry.typed) : each)));
      const names = entries.map((entry) => entry.name).filter(Boolean);
      if (names.length) add(names);
    });
  }

  function submit(typed, mayComplete = true) {
    enqueue(typed, resolve(typed, mayComplete).catch((error) => [{ typed, error }]));
  }

  /** Suggestions are for the last item of a list, unless a name holds the whole text. */
  async function suggest(typed, signal) {
    const [, before = "", last] = typed.match(/^(.*[,;])?(.*)$/s);
    const [whole, ofLast] = await Promise.all([complete(typed, signal), before && complete(last, signal)]);
    const isList = before !== "" && whole.every((item) => item.match === "guess");
    return (isList ? ofLast : whole).map((item) => ({
      ...item,
      before: isList && before,
      isSure: item.match === "exact" || (item.match === "completion" && !isList),
      isGuess: item.match === "guess",
    }));
  }

  function choose({ name, before }) {
    if (before) submit(before, false);
    enqueue(name, [{ name }]);
  }

  input.addEventListener("paste", (event) => {
    const cells = splitAt(/[\t\r\n]/, event.clipboardData.getData("text"));
    if (cells.length < 2) return;
    event.preventDefault(); // The box would run a spreadsheet's cells together.
    submit(cells.join("; "));
  });
  input.addEventListener("blur", () => {
    if (!input.value.trim() || document.activeElement === input) return; // The latter if the window was left.
    submit(input.value.trim(), false);
    input.value = "";
  });
  addEventListener("discardtyping", () => update([]));
  input.after(remarks);
  picker(input, { suggest, choose, submit });
  return {
    discard: () => update([]),
    /** Waits for what is being looked up, and says whether nothing is left in doubt. */
    settled: () => queue.then(() => open.every((each) => each.completed)),
  };
}
