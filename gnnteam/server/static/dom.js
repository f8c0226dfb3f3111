// Building the page. Text only ever enters it as text nodes, so data cannot become markup.

import { sentence } from "./words.js";

export const $ = (selector, root = document) => root.querySelector(selector);

/** An element. Attributes named `on…` are listeners, and empty children are left out. */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false);

export const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);

/** A listener that skips the second click of a double click, which may land on another button. */
export const singleClick = (listener) => (event) => event.detail < 2 && listener(event);

/**
 * Replace an element's content if it differs. The keyboard and any sideways scrolling stay where they were.
 * Equal content keeps its old listeners, so a button has to show every value that its listener holds.
 */
export function show(container, ...children) {
  const nodes = [...h("div", {}, children).childNodes], old = container.childNodes;
  if (nodes.length === old.length && nodes.every((node, n) => node.isEqualNode(old[n]))) return;
  const controls = () => [...container.querySelectorAll("button")];
  const place = controls().indexOf(document.activeElement);
  const key = document.activeElement?.dataset.key;
  const scrolled = $(".sideways", container)?.scrollLeft;
  container.replaceChildren(...nodes);
  if (scrolled) $(".sideways", container)?.scrollTo(scrolled, 0);
  if (place < 0) return;
  const now = controls();
  const same = key && now.find((control) => control.dataset.key === key);
  const neighbours = [...container.parentElement.querySelectorAll("input, [tabindex]")];
  const nearby = neighbours.find((each) => each.offsetParent) ?? container.closest("[tabindex]");
  (same || now[Math.min(place, now.length - 1)] || nearby)?.focus({ preventScroll: true });
}

let press = null;

/** Await this before drawing. A button that is moved or replaced while it is held down loses its click. */
export const clickDone = () => press;

addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || !event.target.closest?.("button, summary, a")) return;
  press = new Promise((resolve) => {
    const listening = new AbortController(), { signal } = listening;
    const end = () => resolve(listening.abort());
    addEventListener("click", end, { capture: true, signal });
    for (const name of ["pointerup", "pointercancel", "blur"]) addEventListener(name, () => setTimeout(end), { signal });
  });
});

export function reveal(element) {
  element?.scrollIntoView({ block: "nearest" });
}

/** Tell a screen reader. */
export function announce(message) {
  $("#status").textContent = message;
}

/** What went wrong, and buttons that put it right. */
export function problem(message, ...buttons) {
  const remedies = present(buttons);
  return h("div", { class: "problem" },
    h("p", {}, sentence(message)), remedies.length > 0 && h("div", { class: "remedies" }, remedies));
}

export const failed = (error, retry) => problem(error.message, Boolean(error.passing) && button("Try again", retry));

export const tag = (text, kind = "", title = null) => [" ", h("span", { class: `tag ${kind}`.trim(), title }, text)];

export function saveFile(blob, name) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
