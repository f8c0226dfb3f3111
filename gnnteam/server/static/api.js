// Calls to the server. They ask for its token when it wants one, and notice when its run changes.

import { $ } from "./dom.js";

/** What `/run` says, with the `state` that said it. The event `runchange` tells of a new one. */
export let run = null;

export const get = async (path, query = {}, signal = null) =>
  (await send(`${path}?${new URLSearchParams(query)}`, { signal })).json();

export const post = async (path, body, signal = null) =>
  (await send(path, { ...posting(body), signal })).json();

export const postForCsv = async (path, body, query) =>
  (await send(`${path}?${new URLSearchParams({ format: "csv", ...query })}`, posting(body))).blob();

let checking;

export function checkRun() {
  checking ??= readRun().finally(() => (checking = null));
  return checking;
}

/** Returns a function that gives a fresh signal, and aborts the one it gave before. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

const posting = (body) => ({ method: "POST", body: JSON.stringify(body) });
const stateOf = (response) => response.headers.get("Gnnteam-State");

async function readRun() {
  const response = await accepted(await authorized("run"));
  if (stateOf(response) === run?.state) return;
  const isUpdate = run !== null;
  run = { ...(await response.json()), state: stateOf(response) };
  dispatchEvent(new CustomEvent("runchange", { detail: { isUpdate } }));
}

async function send(url, options) {
  const response = await authorized(url, options);
  if (stateOf(response) && stateOf(response) !== run.state) await checkRun();
  return accepted(response);
}

/** `passing` says whether the same request may work later. `why` and `remedies` are the server's data. */
const failure = (message, details) => Object.assign(new Error(message), { remedies: [] }, details);

async function accepted(response) {
  if (response.ok) return response;
  const { detail, cause: why, remedies = [] } = await response.json().catch(() => ({}));
  const passing = response.status >= 500 || response.status === 429;
  throw failure(detail ?? `The server failed, with status ${response.status}`, { passing, why, remedies });
}

async function authorized(url, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw failure("The server cannot be reached", { passing: true });
  });
  if (response.status !== 401) return response;
  await askForToken(Boolean(token));
  return authorized(url, options);
}

let asking;

function askForToken(wasWrong) {
  asking ??= new Promise((resolve) => {
    $("#wrong-token").hidden = !wasWrong;
    $("#token").value = "";
    $("#sign-in").showModal();
    $("#sign-in").onclose = () => {
      sessionStorage.setItem("token", $("#token").value.trim().replace(/[^!-~]/g, ""));
      asking = undefined;
      resolve();
    };
  });
  return asking;
}
