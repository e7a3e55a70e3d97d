// Building elements. Strings become text nodes, so no name is ever read as markup.

export const $ = (id) => document.getElementById(id);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace an element's children, leaving out those that are null or false. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((c) => c != null && c !== false));
  return element;
}

export const classes = (...names) => names.filter(Boolean).join(" ");
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const points = (chance) => Math.round(100 * chance);
export const percent = (chance) => `${points(chance)}%`;

let toastTimer;

export function toast(...message) {
  fill($("toast"), message).hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 4000);
}

/** Move the focus `step` places round the `choices`. */
export function stepFocus(choices, step) {
  const at = choices.indexOf(document.activeElement);
  choices.at(at < 0 ? Math.min(step, 0) : (at + step) % choices.length)?.focus();
}

/** Whether a key press may be meant for the table, and not for a dialog or the browser. */
export const isForTable = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"));

/** The letter pressed. On a Cyrillic layout, the Latin one of the same key. */
export const letterOf = (event) =>
  (/^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
