// Calls to the server. A refusal becomes an Error with the server's words and its status.

async function call(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch {
    throw new Error("The server does not answer. Is it still running?");
  }
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({ error: "the server failed" }));
  const message = `${error[0].toUpperCase()}${error.slice(1)}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = (path) => call(path);
export const upload = (path, file) => call(path, { method: "POST", body: file });

export const post = (path, body = {}) =>
  call(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
