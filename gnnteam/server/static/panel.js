// A section of results, with its loading, error and download states.

import { latestOnly, post, postForCsv, run } from "./api.js";
import { $, announce, clickDone, failed, h, reveal, saveFile, show } from "./dom.js";
import { withNames } from "./labels.js";
import { sentence } from "./words.js";

/**
 * Shows what `path` answers. `render(answer)` and `refusal(error)` give the content, and may look names up first.
 * `summarise(answer)` is for a screen reader, and `fileQuery()` gives further parameters for the download.
 */
export function panel(section, { path, render, refusal = () => null, summarise, fileQuery = () => null }) {
  const notices = h("div", { class: "notices", role: "alert" }), content = h("div", { class: "content" });
  const downloadButton = $(".download", section);
  const freshAnswer = latestOnly(), freshTurn = latestOnly();
  let asked = null, latestTurn, isBusy = false, wantsFile = false;

  function setBusy(busy) {
    isBusy = busy;
    section.setAttribute("aria-busy", busy);
    if (!busy && wantsFile) download();
  }

  /** Marks what is shown as out of date, until `ask` is called. */
  function wait() {
    setBusy(true);
    latestTurn = freshTurn();
    return latestTurn;
  }

  /** The server is asked again only if the body or the run has changed. Null hides the panel. */
  async function ask(body) {
    const turn = wait(), key = JSON.stringify([run.state, body]);
    section.hidden = !body;
    if (key !== asked?.key || asked.mayPass) {
      const signal = freshAnswer();
      asked = { key, body, answer: body && post(path, body, signal) };
    }
    const current = asked, { answer, shown, error } = await outcome(current);
    await clickDone();
    if (turn.aborted) return;
    show(notices, error ? shown : answer?.notes.map((note) => h("p", { class: "note" }, sentence(withNames(note)))));
    show(content, !error && shown);
    downloadButton.hidden = !answer;
    if (error && !current.wasShown) reveal(notices);
    if (answer && !current.wasShown) announce(summarise(answer));
    Object.assign(current, { wasShown: true, mayPass: error?.passing });
    setBusy(false);
  }

  async function outcome({ answer: answering }) {
    try {
      const answer = await answering;
      return { answer, shown: answer && (await render(answer)) };
    } catch (error) {
      if (!error.remedies && error.name !== "AbortError") reportError(error); // A fault of the page itself.
      const worded = await Promise.resolve(refusal(error)).catch(() => null);
      return { error, shown: worded ?? failed(error, () => ask(asked.body)) };
    }
  }

  /** The file is for what the screen shows, so it waits for any change of the request or the run. */
  async function download() {
    wantsFile = isBusy;
    if (isBusy || downloadButton.hidden) return;
    const turn = latestTurn;
    try {
      const file = await postForCsv(path, { ...asked.body, explain: undefined }, fileQuery());
      if (turn.aborted) return download();
      saveFile(file, `${section.id}.csv`);
      $(".problem", notices)?.remove();
    } catch (error) {
      $(".problem", notices)?.remove();
      notices.append(failed(error, download));
    }
  }

  section.append(notices, content);
  downloadButton.addEventListener("click", download);
  return { wait, ask };
}
