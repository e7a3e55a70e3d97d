// Calls to the server. A refusal becomes an Error with the server's words and its status.

import { html } from "./dom.js";

async function call(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch {
    throw new Error("The server does not answer. Is it still running?");
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "the server failed" }));
  const message = `${error[0].toUpperCase()}${error.slice(1)}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

const json = (path, options) => call(path, options).then((response) => response.json());

export const get = (path) => json(path);
export const upload = (path, file) => json(path, { method: "POST", body: file });

export const post = (path, body = {}) =>
  json(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** Save a file under the name that the server gives it. A plain link would hide a refusal. */
export async function download(path) {
  const response = await call(path);
  const [, name] = response.headers.get("Content-Disposition").split('"');
  html("a", { href: URL.createObjectURL(await response.blob()), download: name }).click();
}
