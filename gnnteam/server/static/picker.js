// A text box with suggestions, after the ARIA combobox pattern.

import { latestOnly } from "./api.js";
import { announce, count, h, show } from "./dom.js";

const PAUSE_MS = 120;

/**
 * `suggest(typed, signal)` gives items of `{label, detail}`, and `choose(item)` takes one.
 * `takeTyped(typed)` may handle Enter by itself, and returns whether it did.
 */
export function picker(input, { suggest, choose, takeTyped = () => false }) {
  const list = h("ul", { id: `${input.id}-options`, role: "listbox", "aria-label": "Suggestions", tabindex: -1 });
  const fresh = latestOnly();
  let items = [], active = 0, listedFor = null, timer;

  function display(rows) {
    show(list, rows);
    list.hidden = !rows.length;
    input.setAttribute("aria-expanded", rows.length > 0);
    input.removeAttribute("aria-activedescendant");
  }

  function close() {
    clearTimeout(timer);
    fresh();
    [items, listedFor] = [[], null];
    display([]);
  }

  function highlight(index) {
    if (!items.length) return;
    active = (index + items.length) % items.length;
    [...list.children].forEach((row, n) => row.setAttribute("aria-selected", n === active));
    input.setAttribute("aria-activedescendant", list.children[active].id);
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  function take(item) {
    input.value = "";
    close();
    if (item) choose(item);
  }

  const option = (item, n) =>
    h("li", { id: `${list.id}-${n}`, role: "option", onclick: () => take(item) },
      item.label, h("small", {}, item.detail));

  /** Whether the suggestions are now those for what is typed. */
  async function refresh() {
    clearTimeout(timer);
    const typed = input.value, signal = fresh();
    let found = [], remark = "Nothing matches";
    try {
      found = await suggest(typed, signal);
    } catch (error) {
      remark = error.message;
    }
    if (signal.aborted) return false;
    [items, listedFor] = [found, typed];
    display(items.length ? items.map(option) : [h("li", { class: "faint" }, remark)]);
    announce(items.length ? count(items.length, "suggestion") : remark);
    highlight(0);
    return true;
  }

  async function enter() {
    if (takeTyped(input.value)) return take(null);
    const current = listedFor === input.value || (input.value.trim() && (await refresh()));
    if (current && items.length) take(items[active]);
  }

  const keys = {
    ArrowDown: () => (list.hidden ? refresh() : highlight(active + 1)),
    ArrowUp: () => highlight(active - 1),
    Escape: close,
    Enter: enter,
  };
  input.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key) || event.isComposing) return;
    event.preventDefault();
    keys[event.key]();
  });
  input.addEventListener("input", () => {
    clearTimeout(timer);
    if (input.value.trim()) timer = setTimeout(refresh, PAUSE_MS);
    else close();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus.

  const attributes = { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, autocomplete: "off" };
  for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
  input.after(h("div", { class: "dropdown" }, list));
  close();
}
