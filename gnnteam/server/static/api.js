// Calls to the server, which ask for its token when it wants one.

import { $, h } from "./dom.js";

export const get = async (path, query = {}, signal = null) =>
  (await send(`${path}?${new URLSearchParams(query)}`, { signal })).json();

export const post = async (path, body, signal = null) =>
  (await send(path, { ...posting(body), signal })).json();

export const expertPath = (id) => `experts/${encodeURIComponent(id)}`;

export async function download(path, body, name) {
  const response = await send(`${path}?format=csv`, posting(body));
  const url = URL.createObjectURL(await response.blob());
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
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

/** `passing` says whether the same request may work later. */
const failure = (message, passing) => Object.assign(new Error(message), { passing });

async function send(url, options) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw failure("The server cannot be reached", true);
  });
  if (response.ok) return response;
  if (response.status === 401) {
    await askForToken(Boolean(token));
    return send(url, options);
  }
  const { detail } = await response.json().catch(() => ({}));
  const passing = response.status >= 500 || response.status === 429;
  throw failure(detail ?? `The server failed, with status ${response.status}`, passing);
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
