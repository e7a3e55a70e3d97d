// The person's preferences, kept in the browser.

import { openDialog } from "./dialogs.js";
import { $ } from "./dom.js";

const KEY = "durak-settings-v1";
export const settings = { speed: "1", autoPass: true, memory: true, fourColours: false, introduced: false };
let serverPace = 0;

export const paceMs = () => (1000 * serverPace) / Number(settings.speed);

export function remember(name, value) {
  settings[name] = value;
  try {
    localStorage.setItem(KEY, JSON.stringify(settings));
  } catch {
    // Without storage, it holds until the page is left.
  }
}

export function setUpSettings(pace, onChange) {
  serverPace = pace;
  try {
    Object.assign(settings, JSON.parse(localStorage.getItem(KEY)));
  } catch {
    // Storage may be switched off; the defaults will do.
  }
  for (const field of $("settings-dialog").querySelectorAll("[name]")) {
    const property = field.type === "checkbox" ? "checked" : "value";
    field[property] = settings[field.name];
    field.onchange = () => {
      remember(field.name, field[property]);
      onChange();
    };
  }
  $("settings").onclick = () => openDialog($("settings-dialog"));
}
