// Building the page. Text only ever enters it as text nodes, so data cannot become markup.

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

/** Replace an element's content. The keyboard stays on the same control, or at the same place. */
export function show(container, ...children) {
  const controls = () => [...container.querySelectorAll("button")];
  const place = controls().indexOf(document.activeElement);
  const key = document.activeElement?.dataset.key;
  container.replaceChildren(...present(children));
  if (place < 0) return;
  const now = controls();
  const same = key && now.find((control) => control.dataset.key === key);
  const nearby = $("input, [tabindex]", container.parentElement);
  (same || now[Math.min(place, now.length - 1)] || nearby)?.focus({ preventScroll: true });
}

/** Tell a screen reader. */
export function announce(message) {
  $("#status").textContent = message;
}

export function problem(error, retry) {
  const again = retry && error.passing && h("button", { type: "button", onclick: retry }, "Try again");
  return h("p", { class: "problem" }, sentence(error.message), " ", again);
}

export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/([^.?])$/, "$1.");
export const number = (value) =>
  value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
