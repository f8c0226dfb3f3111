// A text box with suggestions, after the ARIA combobox pattern.

import { latestOnly } from "./api.js";
import { announce, h, reveal, tag } from "./dom.js";
import { count } from "./words.js";

const PAUSE_MS = 120;

/**
 * `suggest(typed, signal)` gives items of `{label, detail, isSure, isGuess}`. Only a sure one starts highlighted.
 * `choose(item)` takes one that was clicked or moved to. Otherwise Enter empties the box into `submit(typed)`
 * or, without that, takes the sure item.
 */
export function picker(input, { suggest, choose, submit }) {
  const list = h("ul", { id: `${input.id}-options`, role: "listbox", "aria-label": "Suggestions", tabindex: -1 });
  const fresh = latestOnly();
  let items = [], active = -1, hasMoved = false, timer;

  function display(rows) {
    list.replaceChildren(...rows);
    list.hidden = !rows.length;
    input.setAttribute("aria-expanded", rows.length > 0);
    highlight(-1);
  }

  function close() {
    clearTimeout(timer);
    fresh();
    [items, hasMoved] = [[], false];
    display([]);
  }

  function highlight(index) {
    active = index;
    items.forEach((_, n) => list.children[n].setAttribute("aria-selected", n === active));
    if (active < 0) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", list.children[active].id);
    reveal(list.children[active]);
  }

  function move(index) {
    if (!items.length) return;
    clearTimeout(timer);
    fresh(); // Suggestions that are still on their way would take the highlight.
    hasMoved = true;
    highlight((index + items.length) % items.length);
  }

  function empty() {
    input.value = "";
    close();
  }

  function take(item) {
    empty();
    choose(item);
  }

  const option = (item, n) =>
    h("li", { id: `${list.id}-${n}`, role: "option", onclick: () => take(item) },
      item.label, Boolean(item.isGuess) && tag("guess", "doubt"), h("small", {}, item.detail));

  async function refresh() {
    clearTimeout(timer);
    const signal = fresh();
    let found = [], remark = "Nothing matches";
    try {
      found = await suggest(input.value, signal);
    } catch (error) {
      remark = error.message;
    }
    if (signal.aborted) return;
    [items, hasMoved] = [found, false];
    display(items.length ? items.map(option) : [h("li", { class: "faint" }, remark)]);
    announce(items.length ? count(items.length, "suggestion") : remark);
    if (items[0]?.isSure) highlight(0);
  }

  async function enter() {
    const typed = input.value.trim();
    if (hasMoved) return take(items[active]);
    if (!typed) return;
    if (submit) {
      empty();
      return submit(typed);
    }
    await refresh();
    if (items[active]?.isSure && input.value.trim() === typed) take(items[active]);
  }

  const keys = {
    ArrowDown: () => (list.hidden ? refresh() : move(active + 1)),
    ArrowUp: () => move(Math.max(active, 0) - 1),
    Escape: close,
    Enter: enter,
  };
  input.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key) || event.isComposing) return;
    event.preventDefault();
    keys[event.key]();
  });
  input.addEventListener("input", () => {
    if (!input.value.trim()) return close();
    clearTimeout(timer);
    hasMoved = false;
    highlight(-1);
    timer = setTimeout(refresh, PAUSE_MS);
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus.
  addEventListener("discardtyping", empty);

  const attributes = { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, autocomplete: "off" };
  for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
  input.after(h("div", { class: "dropdown" }, list));
  close();
}
