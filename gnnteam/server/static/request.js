// The request. It lives in the address alone, and all that the page shows is drawn from there.

// The part after # never reaches the server or its logs.
const fields = () => new URLSearchParams(location.hash.slice(1));

export const names = () => [...new Set(fields().keys())];
export const value = (name) => fields().get(name) ?? "";
export const list = (name) => [...new Set(fields().getAll(name))].filter(Boolean);
export const plus = (name, ...items) => [...list(name), ...items];
export const minus = (name, ...items) => list(name).filter((item) => !items.includes(item));

/** Give some fields a value or a list. An empty one takes the field out. `note` stays with this step of the history. */
export function change(edits, note = null) {
  const next = fields();
  for (const [name, given] of Object.entries(edits)) {
    next.delete(name);
    for (const item of new Set([given].flat())) if ((item ?? "") !== "") next.append(name, item);
  }
  if (sorted(next) !== sorted(fields())) history.pushState(note, "", `#${next}`);
  dispatchEvent(new Event("requestchange"));
}

/** Take fields out, along with whatever is still being typed. */
export function clear(dropped) {
  dispatchEvent(new Event("discardtyping"));
  change(Object.fromEntries(dropped.map((name) => [name, null])));
}

function sorted(given) {
  const copy = new URLSearchParams(given);
  copy.sort();
  return String(copy);
}

addEventListener("popstate", () => {
  dispatchEvent(new Event("discardtyping"));
  dispatchEvent(new Event("requestchange"));
});
