// A section of results, with its loading, error and download states.

import { download, latestOnly, post } from "./api.js";
import { $, announce, h, problem, sentence, show } from "./dom.js";

/** Returns `update(body)`, which asks `path` unless the body is the same; null hides the panel. */
export function panel(section, path, render, summarise) {
  const content = $(".content", section), notices = $(".notices", section);
  const button = $(".download", section), fresh = latestOnly();
  let shown = null;

  async function load() {
    const signal = fresh();
    section.setAttribute("aria-busy", true);
    button.disabled = true;
    try {
      const answer = await post(path, shown, signal);
      show(notices, answer.notes.map((note) => h("p", { class: "note" }, sentence(note))));
      show(content, render(answer));
      announce(summarise(answer));
      button.disabled = false;
    } catch (error) {
      if (signal.aborted) return;
      show(notices, problem(error, load));
      show(content);
    }
    section.setAttribute("aria-busy", false);
  }

  button.addEventListener("click", () =>
    download(path, { ...shown, explain: undefined }, `${section.id}.csv`)
      .catch((error) => show(notices, problem(error))));

  return (body) => {
    if (JSON.stringify(body) === JSON.stringify(shown)) return;
    shown = body;
    section.hidden = !body;
    if (body) return load();
    fresh();
    show(notices);
    show(content);
  };
}
