// What the forms share, the form for opening a record, and the choice between two moves of a card.

import { $, stepFocus } from "./dom.js";

/** Open a dialog at its top, though the focus may go to a button at its foot. */
export function openDialog(dialog) {
  dialog.showModal();
  dialog.scrollTop = 0;
}

/** Open a form from its button once `prepare` has filled it, and keep it open with the message if `submit` fails. */
export function wire(name, prepare, submit) {
  const dialog = $(`${name}-dialog`);
  const [form, error] = [dialog.querySelector("form"), dialog.querySelector(".error")];
  const button = form.querySelector(".primary");
  form.onchange = () => (error.textContent = "");
  $(name).onclick = () => {
    error.textContent = "";
    prepare(form);
    openDialog(dialog);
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
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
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
  wire("open", (form) => form.reset(), ({ file, game }) => {
    if (file.files[0].size > offer.max_upload) {
      throw new Error(`The limit is ${offer.max_upload / 1e6} MB; use durak replay --web for larger files.`);
    }
    return open(file.files[0], game.valueAsNumber);
  });
}
