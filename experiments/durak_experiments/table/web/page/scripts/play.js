// A game in progress: the person's moves, and the opponents' at an even pace.

import { get, post } from "./api.js";
import { cardOf, chip, inSpeech } from "./cards.js";
import { $, fill, html, letterOf, sleep, toast } from "./dom.js";
import { drawAdvice, drawBelief, drawLog, told } from "./panels.js";
import { buttonLabel, choiceLabel, movesWith, prompt, whyNot } from "./prompts.js";
import { paceMs, settings } from "./settings.js";
import { beforeClearing, drawTable, markWorth, worthLabel } from "./table.js";

const WORD_KEYS = { t: "take", p: "pass", s: "show" };

export class Play {
  #newest; // the server's state, which may be a move ahead of
  #shown; // the state on the felt
  #adviser;
  #errand = 0; // Raising it stops whatever loop is running.
  #inFlight = Promise.resolve();
  #ranking = [];
  #belief = null;
  #hurrying = false;
  #closed = false;

  constructor(state, adviser) {
    [this.#newest, this.#adviser] = [state, adviser];
    $("hint").onclick = () => this.#hint();
    $("undo").onclick = () => this.#undo();
    $("believe").onclick = () => this.#believe($("believe").ariaPressed !== "true");
    this.#show(state, false);
    this.#act();
  }

  get key() {
    return this.#newest.key;
  }

  close() {
    this.#errand++;
    this.#closed = true;
    $("which-dialog").close();
    $("advice").hidden = $("belief").hidden = true;
  }

  redraw() {
    this.#draw(false);
  }

  press(event) {
    const letter = letterOf(event);
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) {
      const choices = [...$("felt").querySelectorAll(".slot.legal"), ...$("actions").children];
      const at = choices.indexOf(document.activeElement);
      choices.at(at < 0 ? Math.min(step, 0) : (at + step) % choices.length)?.focus();
    } else if (event.repeat) {
      return;
    } else if (this.#shown.legal.includes(WORD_KEYS[letter])) {
      this.#move(WORD_KEYS[letter]);
    } else {
      $({ h: "hint", b: "believe", u: "undo" }[letter])?.click();
    }
  }

  #move(move) {
    // A second click, made before the first was answered, finds nothing legal.
    if (!this.#shown.legal.includes(move)) return;
    this.#shown = { ...this.#shown, legal: [] };
    $("felt").ariaBusy = "true";
    this.#act("move", { move });
  }

  #undo() {
    this.#hurrying = false;
    $("undo").disabled = true;
    this.#act("undo");
  }

  /** Make a request, if one is given, and then every move until the person has a choice. */
  async #act(verb, body) {
    const errand = ++this.#errand;
    const current = () => errand === this.#errand;
    try {
      if (verb) await this.#present(await this.#send(verb, body), current);
      while (current() && this.#isAutomatic()) {
        // The pause runs while the agent thinks, so a forced move takes as long as a chosen one.
        const pause = sleep(this.#pace());
        const next = this.#newest.to_play === 0 ? ["move", { move: "pass" }] : ["advance"];
        if (this.#newest.to_play === 0) await pause;
        if (!current()) return;
        const [state] = await Promise.all([this.#send(...next), pause]);
        await this.#present(state, current);
      }
    } catch (error) {
      if (!current()) return;
      if (verb && error.status === 409) toast(error.message);
      await this.#recover(error, current);
    }
  }

  #send(verb, body) {
    const sent = this.#inFlight.then(async () => {
      const { revision } = this.#newest;
      return (this.#newest = await post(`games/${this.key}/${verb}`, { ...body, revision }));
    });
    this.#inFlight = sent.catch(() => {});
    return sent;
  }

  async #recover(error, current) {
    this.#newest = await get(`games/${this.key}`).catch(() => this.#newest);
    if (!current()) return;
    this.#show(this.#newest, false);
    // Another tab, or this one before a reload, has moved the game on.
    if (error.status === 409) return this.#act();
    fill($("prompt"), error.message);
    fill($("actions"), html("button", { onclick: () => (this.redraw(), this.#act()) }, "Try again"));
  }

  #pace() {
    return this.#hurrying ? 0 : paceMs();
  }

  #isAutomatic() {
    const { to_play: seat, legal } = this.#newest;
    return seat !== null && (seat !== 0 || this.#passesByItself(legal));
  }

  #passesByItself(legal) {
    return settings.autoPass && legal.join() === "pass";
  }

  async #present(state, current) {
    if (!current()) return;
    const entry = state.log.at(-1);
    if (entry?.ending && state.log.length === this.#shown.log.length + 1) {
      this.#show({ ...beforeClearing(this.#shown, entry), log: state.log });
      fill($("prompt"), told(state, entry.ending.defender, entry.ending.words), ".");
      await sleep(this.#pace() * (cardOf(entry.move) ? 1.5 : 1));
    }
    if (current()) this.#show(state);
  }

  #show(state, animate = true) {
    const hasFocus = !document.activeElement.closest("aside, header, dialog");
    [this.#shown, this.#ranking, $("advice").hidden] = [state, [], true];
    $("felt").ariaBusy = null;
    this.#draw(animate);
    drawLog(state);
    const entry = state.log.at(-1);
    const news = entry ? `${state.seats[entry.seat].name} ${inSpeech(entry.words)}.` : "";
    $("spoken").textContent = `${news} ${state.result ?? (state.legal.length ? "Your turn." : "")}`;
    if (hasFocus && state.result) $("bout").querySelector("button").focus({ preventScroll: true });
    if ($("believe").ariaPressed === "true" && state === this.#newest) this.#believe(true);
  }

  #draw(animate) {
    const state = this.#shown;
    const waiting = this.#passesByItself(state.legal);
    const hidden = (seat, i) =>
      i === 0 || settings.memory || state.result ? seat : { ...seat, cards: seat.cards.map(() => null) };
    drawTable({ ...state, seats: state.seats.map(hidden), legal: waiting ? [] : state.legal }, {
      latest: state.log.at(-1),
      onCard: (card) => this.#pick(card),
      result: state.result && this.#afterwards(),
      animate,
    });
    fill($("prompt"), prompt(state));
    const words = waiting ? [] : state.legal.filter((move) => !cardOf(move));
    const watching = state.seats[0].role === "out" && !state.result && !this.#hurrying;
    fill($("actions"),
      words.map((move) => html("button", {
        class: move !== "show" && "primary", "data-move": move, onclick: () => this.#move(move),
      }, buttonLabel(state, move))),
      watching && html("button", { onclick: () => (this.#hurrying = true) }, "Skip to the end"));
    $("hint").disabled = waiting || !state.legal.length;
    $("undo").disabled = !state.can_undo;
    markWorth(this.#ranking);
    drawBelief(state, state.result ? null : this.#belief, this.#adviser);
  }

  #afterwards() {
    const review = async () => {
      const { key } = await post(`games/${this.key}/review`);
      location.hash = `review=${key}&game=${this.key}`;
    };
    return [
      html("button", { class: "primary", onclick: () => $("new").click() }, "Play again"),
      html("button", { onclick: () => review().catch((error) => toast(error.message)) }, "Analyse"),
      html("a", { class: "button", href: `api/games/${this.key}/record`, download: "" }, "Save the record"),
    ];
  }

  #pick(card) {
    const moves = movesWith(this.#shown, card);
    if (moves.length === 1) return this.#move(moves[0]);
    if (!moves.length) return this.#shown === this.#newest && toast(whyNot(this.#shown, card));
    const dialog = $("which-dialog");
    const choice = (move) => {
      const ranked = this.#ranking.find((other) => other.move === move);
      return html("button", { "data-move": move, onclick: () => (dialog.close(), this.#move(move)) },
        choiceLabel(this.#shown, move), ranked && worthLabel(ranked, this.#ranking));
    };
    fill(dialog,
      html("h2", { id: "which-title" }, "What shall ", chip(card), " do?"),
      moves.map(choice),
      html("button", { "data-close": "" }, "Cancel")).showModal();
  }

  async #hint() {
    const state = this.#shown;
    fill($("advice"), html("p", { class: "note" }, `${this.#adviser} is thinking…`)).hidden = false;
    try {
      const { moves } = await get(`games/${this.key}/hint?revision=${state.revision}`);
      if (this.#closed || state !== this.#shown) return;
      markWorth((this.#ranking = moves));
      drawAdvice(moves, this.#adviser, (move) => this.#move(move));
    } catch (error) {
      if (state === this.#shown) fill($("advice"), html("p", { class: "error" }, error.message));
    }
  }

  async #believe(wanted) {
    const state = this.#shown;
    $("believe").ariaPressed = String(wanted);
    try {
      const belief = wanted ? (await get(`games/${this.key}/belief`)).cards : null;
      if (this.#closed || $("believe").ariaPressed !== String(wanted)) return;
      if (wanted && state.revision !== this.#shown.revision) return;
      drawBelief(state, (this.#belief = state.result ? null : belief), this.#adviser);
    } catch (error) {
      toast(error.message);
      this.#believe(false);
    }
  }
}
