// A game in progress: the person's moves, and the opponents' at an even pace.

import { download, get, post } from "./api.js";
import { cardOf, chip, inSpeech } from "./cards.js";
import { $, fill, html, letterOf, sleep, stepFocus, toast } from "./dom.js";
import { revealFelt } from "./fitting.js";
import { drawAdvice, drawBelief, drawLog, drawSeries, told } from "./panels.js";
import { BUTTON_LABELS, choiceLabel, movesWith, prompt, whyNot } from "./prompts.js";
import { paceMs, settings } from "./settings.js";
import { annotate, beforeClearing, drawTable, worthLabel } from "./table.js";

const GONE = 404;
const WORD_KEYS = { t: "take", p: "pass", s: "show" };
const TOOL_KEYS = { h: "hint", b: "believe", u: "undo" };

export class PlayScreen {
  #newest; // the server's state, which may be a move ahead of
  #shown; // the state on the felt
  #adviser;
  #task = 0; // Raising it stops whatever loop is running.
  #running = false; // whether a loop is
  #inFlight = Promise.resolve();
  #ranking = [];
  #belief = null;
  #failure = null; // why the game cannot go on
  #hurrying = false;
  #closed = false;

  /** Nobody moves until `ready` has resolved. */
  constructor(state, adviser, ready) {
    [this.#newest, this.#adviser] = [state, adviser];
    $("hint").onclick = () => this.#hint();
    $("undo").onclick = () => this.#undo();
    $("believe").onclick = () => this.#believe($("believe").ariaPressed !== "true");
    this.#show(state, { animate: false });
    ready.then(() => this.#resume());
  }

  get key() {
    return this.#newest.key;
  }

  get state() {
    return this.#shown;
  }

  close() {
    this.#task++;
    this.#closed = true;
    $("advice").hidden = $("belief").hidden = $("series").hidden = true;
  }

  /** After a change of settings, which may have made the next move automatic. */
  redraw() {
    this.#draw(false);
    this.#resume();
  }

  press(event) {
    const letter = letterOf(event);
    const [step, move, tool] = [{ ArrowLeft: -1, ArrowRight: 1 }[event.key], WORD_KEYS[letter], TOOL_KEYS[letter]];
    if (step) stepFocus([...$("felt").querySelectorAll(".slot.legal"), ...$("actions").children], step);
    if (move && !event.repeat) this.#move(move);
    if (tool && !event.repeat) $(tool).click();
    return Boolean(step || move || tool);
  }

  #resume() {
    if (!this.#running && !this.#failure && !this.#closed) this.#act();
  }

  #move(move) {
    // A second click, made before the first was answered, finds nothing legal.
    if (!this.#shown.legal.includes(move)) return;
    this.#shown = { ...this.#shown, legal: [] };
    $("felt").ariaBusy = "true";
    revealFelt();
    this.#act("move", { move });
  }

  #undo() {
    this.#hurrying = false;
    $("undo").disabled = true;
    this.#act("undo");
  }

  #dealNext({ target }) {
    [this.#hurrying, this.#belief, target.disabled] = [false, null, true];
    this.#act("next");
  }

  /** Make a request, if one is given, and then every move until the person has a choice. */
  async #act(verb, body) {
    const task = ++this.#task;
    const current = () => task === this.#task;
    this.#running = true;
    try {
      if (verb) await this.#present(await this.#send(verb, body), current);
      while (current() && this.#isAutomatic()) {
        // The pause runs while the agent thinks, so a forced move takes as long as a chosen one.
        const pause = sleep(this.#pace());
        const next = this.#newest.to_play === 0 ? ["move", { move: "pass" }] : ["advance"];
        if (this.#newest.to_play === 0) await pause;
        if (!current() || !this.#isAutomatic()) return;
        const [state] = await Promise.all([this.#send(...next), pause]);
        await this.#present(state, current);
      }
    } catch (error) {
      if (!current()) return;
      if (verb && error.status === 409) toast(error.message);
      await this.#recover(error, current);
    } finally {
      if (current()) this.#running = false;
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
    let failure = error;
    try {
      this.#newest = await get(`games/${this.key}`);
    } catch (second) {
      if (second.status === GONE) failure = second;
    }
    if (!current()) return;
    // Another tab, or this one before a reload, has moved the game on.
    const isStale = failure.status === 409;
    this.#show(failure.status === GONE ? { ...this.#newest, legal: [], can_undo: false, gone: true } : this.#newest, {
      animate: false,
      failure: isStale ? null : failure,
    });
    if (isStale) this.#act();
  }

  #remedy() {
    const again = () => (this.#show(this.#newest, { animate: false }), this.#act());
    return this.#failure.status === GONE
      ? html("button", { class: "primary", onclick: () => $("new").click() }, "New game")
      : html("button", { onclick: again }, "Try again");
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
      const caption = [told(state, entry.ending.defender, entry.ending.words), "."];
      this.#show({ ...beforeClearing(this.#shown, entry), log: state.log, caption });
      await sleep(this.#pace() * (cardOf(entry.move) ? 1.5 : 1));
    }
    if (current()) this.#show(state);
  }

  #show(state, { animate = true, failure = null } = {}) {
    const hasFocus = !document.activeElement.closest("aside, header, dialog");
    [this.#shown, this.#failure, this.#ranking, $("advice").hidden] = [state, failure, [], true];
    $("felt").ariaBusy = null;
    this.#draw(animate);
    drawLog(state);
    drawSeries(state);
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
    fill($("prompt"), this.#failure?.message ?? state.caption ?? prompt(state));
    const words = waiting ? [] : state.legal.filter((move) => !cardOf(move));
    const watching = state.seats[0].role === "out" && !state.result && !this.#hurrying;
    fill($("actions"), this.#failure ? this.#remedy() : [
      words.map((move) => html("button", {
        class: move !== "show" && "primary", "data-move": move, onclick: () => this.#move(move),
      }, BUTTON_LABELS[move])),
      watching && html("button", { onclick: () => (this.#hurrying = true) }, "Skip to the end"),
    ]);
    $("hint").disabled = waiting || !state.legal.length;
    $("undo").disabled = !state.can_undo;
    if (state.result) this.#belief = null;
    drawBelief(state, this.#belief, this.#adviser);
    drawTable({ ...state, seats: state.seats.map(hidden), legal: waiting ? [] : state.legal }, {
      latest: state.log.at(-1),
      onCard: (card) => this.#pick(card),
      result: state.result && this.#afterwards(),
      ranking: this.#ranking,
      belief: this.#belief,
      animate,
    });
  }

  #afterwards() {
    const review = async () => {
      const { key } = await post(`games/${this.key}/review`);
      location.hash = `review=${key}&game=${this.key}`;
    };
    const button = (label, request) => html("button", { onclick: () => request().catch(({ message }) => toast(message)) }, label);
    return [
      this.#shown.series
        ? html("button", { class: "primary", onclick: (event) => this.#dealNext(event) }, "Next game")
        : html("button", { class: "primary", onclick: () => $("new").click() }, "Play again"),
      button("Analyse", review),
      button("Save the record", () => download(`games/${this.key}/record`)),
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
      annotate(state, (this.#ranking = moves), this.#belief);
      drawAdvice(state, moves, this.#adviser, (move) => this.#move(move));
    } catch (error) {
      if (this.#closed || state !== this.#shown) return;
      fill($("advice"), html("p", { class: "error" }, error.message));
      $("advice").scrollIntoView({ block: "nearest" });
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
      annotate(state, this.#ranking, this.#belief);
    } catch (error) {
      toast(error.message);
      this.#believe(false);
    }
  }
}
