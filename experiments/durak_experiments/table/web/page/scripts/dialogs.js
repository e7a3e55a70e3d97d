// The forms for a new game and for opening a record, and the choice between two moves of a card.

import { $, fill, html, stepFocus } from "./dom.js";

/** Open a dialog from its button, and keep it open with the message if `submit` fails. */
function wire(name, submit) {
  const dialog = $(`${name}-dialog`);
  const [form, error] = [dialog.querySelector("form"), dialog.querySelector(".error")];
  const button = form.querySelector(".primary");
  $(name).onclick = () => {
    error.textContent = "";
    dialog.showModal();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      await submit(form.elements);
      dialog.close();
    } catch (failure) {
      error.textContent = failure.message;
    }
    button.disabled = false;
  };
  return form;
}

/** Returns a function that fills the form with a game's rules, opponents and series. */
export function setUpNewGame(offer, deal) {
  let chosen;
  const form = wire("new", ({ players, series }) => {
    const rules = Object.fromEntries(fields.map((field) => [field.name, read(field)]));
    return deal({ rules, opponents: chosen.slice(0, players.value - 1), series: read(series) });
  });
  const fields = [...form.querySelectorAll("[name]:not([name=series])")];

  const { players, variant, teams, deck, hand_size: handSize } = form.elements;
  players.onchange = () => {
    if (players.value * handSize.value > deck.value && offer.rules.suits === 4) {
      deck.value = players.value * handSize.value > 36 ? 52 : 36;
    }
    if (players.value % 2 || players.value < 4) teams.checked = false;
    fill($("opponents"), Array.from({ length: players.value - 1 }, (_, i) => {
      chosen[i] ??= chosen[i - 1];
      return html("label", {}, teams.checked && i % 2 ? `Partner, seat ${i + 1}` : `Opponent${teams.checked ? ", seat" : ""} ${i + 1}`,
        html("select", { onchange: (event) => (chosen[i] = event.target.value) },
          offer.agents.map((name) => html("option", { value: name, selected: name === chosen[i] }, name))));
    }));
  };
  teams.onchange = () => {
    if (teams.checked) players.value = Math.max(4, 2 * Math.ceil(players.value / 2));
    players.onchange();
  };
  variant.onchange = () => {
    for (const label of form.querySelectorAll(".transfers")) label.hidden = variant.value !== "perevodnoy";
  };

  function propose({ rules, opponents, series }) {
    chosen = opponents.map((name) => name ?? offer.opponents[0]);
    for (const field of fields) write(field, rules[field.name]);
    write(form.elements.series, series);
    players.onchange();
    variant.onchange();
  }
  propose(offer);
  return propose;
}

function write(field, value) {
  if (field.type === "checkbox") {
    field.checked = Boolean(value);
    return;
  }
  const text = String(value ?? "");
  // The command line may have set a value that the form does not list.
  if (field.options && ![...field.options].some((option) => option.value === text)) {
    field.append(html("option", {}, text));
  }
  field.value = text;
}

function read(field) {
  if (field.type === "checkbox") return field.checked;
  return field.value === "" ? null : Number.isNaN(Number(field.value)) ? field.value : Number(field.value);
}

export function setUpWhich() {
  $("which-dialog").onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    stepFocus([...event.currentTarget.querySelectorAll("button")], step);
  };
}

export function setUpOpening(offer, open) {
  wire("open", ({ file, game }) => {
    if (file.files[0].size > offer.max_upload) {
      throw new Error(`The limit is ${offer.max_upload / 1e6} MB; use durak replay --web for larger files.`);
    }
    return open(file.files[0], game.valueAsNumber);
  });
}
