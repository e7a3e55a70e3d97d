// Stepping through a record, beside its analysis.

import { comparison, drawAnalysis, isCostly } from "./analysis.js";
import { get, post } from "./api.js";
import { cardOf, inSpeech } from "./cards.js";
import { markChart } from "./chart.js";
import { $, fill, html, sleep, toast } from "./dom.js";
import { revealFelt } from "./fitting.js";
import { drawLog, markLog, told } from "./panels.js";
import { paceMs } from "./settings.js";
import { beforeClearing, drawTable } from "./table.js";

export class ReviewScreen {
  #shown;
  #wanted; // the number of moves that was last asked for
  #pending = false; // whether the subject is the next move, not the last
  #analysis = null;
  #task = 0; // Raising it stops whatever is being shown.
  #closed = false;

  /** `seat` is whose eyes to use, or "" for all cards open. */
  static fetch(key, at, seat) {
    return get(`reviews/${key}?at=${at}${seat === "" ? "" : `&seat=${seat}`}`);
  }

  /** `onReplaced` is given the key of another game of the file, once that has taken this one's place. */
  constructor(state, seat, adviser, onReplaced) {
    [this.#shown, this.#wanted] = [state, state.at];
    fill($("eyes"),
      html("option", { value: "" }, "All cards"),
      state.seats.map(({ name }, i) => html("option", { value: i }, `As ${i === state.you ? "you" : name} saw it`))).value = seat;
    $("eyes").onchange = () => (this.#go(this.#wanted, { pending: this.#pending }), revealFelt());
    $("first").onclick = () => this.#go(0);
    $("back").onclick = () => this.#go(this.#wanted - !this.#pending);
    $("forward").onclick = () => this.#go(this.#wanted + 1);
    $("last").onclick = () => this.#go(Infinity);
    $("run").onclick = () => {
      const running = $("run").textContent === "Play";
      this.#go(this.#wanted + running, { running });
    };
    $("run").textContent = "Play";
    this.#drawFile(onReplaced);
    fill($("log"));
    drawLog(state, (number) => (this.#go(number), revealFelt()));
    this.redraw();
    this.#analyse(adviser, seat === "" ? state.you : Number(seat));
  }

  get key() {
    return this.#shown.key;
  }

  get state() {
    return this.#shown;
  }

  close() {
    this.#task++;
    this.#closed = $("analysis").hidden = $("file").hidden = true;
  }

  press(event) {
    const button = { ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last" }[event.key];
    $(button)?.click();
    return Boolean(button);
  }

  redraw(animate = false) {
    const state = this.#shown;
    const latest = state.log[state.at - 1];
    const next = this.#analysis?.verdicts.find((verdict) => verdict.number === state.at + 1 && isCostly(verdict));
    const pending = this.#pending && next;
    const place = (number) => `Move ${number} of ${state.log.length}: `;
    fill($("prompt"),
      pending ? [place(next.number), told(state, next.seat, "to play")]
        : latest ? [place(state.at), told(state, latest.seat, latest.words)] : "The deal",
      next && html("small", {}, pending ? "Played " : `Next, move ${next.number}: `, comparison(next)));
    drawTable(state, { latest, animate, ranking: next ? [next.best, next.played] : [] });
    markLog(pending ? next.number : state.at);
    markChart(state.at);
  }

  #drawFile(onReplaced) {
    const { file } = this.#shown;
    $("file").hidden = !file || (file.game === 1 && !file.has_next);
    if (!file) return;
    fill($("which-game"), html("b", {}, `Game ${file.game}`), ` of ${file.name ?? "the file"}`);
    for (const [id, game, exists] of [["previous-game", file.game - 1, file.game > 1], ["next-game", file.game + 1, file.has_next]]) {
      $(id).disabled = !exists;
      $(id).onclick = () => post(`reviews/${this.key}/another`, { game })
        .then(({ key }) => onReplaced(key), ({ message }) => toast(message));
    }
  }

  async #go(at, { running = false, pending = false } = {}) {
    const task = ++this.#task;
    const moves = this.#shown.log.length;
    $("run").textContent = running ? "Pause" : "Play";
    try {
      for (; task === this.#task; at++) {
        this.#wanted = Math.min(Math.max(at, 0), moves);
        const state = await ReviewScreen.fetch(this.key, this.#wanted, $("eyes").value);
        const [entry, isNext] = [state.log[state.at - 1], state.at === this.#shown.at + 1];
        if (task === this.#task && isNext && !pending && entry.ending && cardOf(entry.move)) {
          drawTable(beforeClearing(this.#shown, entry), { latest: entry });
          await sleep(paceMs());
        }
        if (task !== this.#task) return;
        [this.#shown, this.#pending] = [state, pending];
        this.redraw(isNext);
        history.replaceState(null, "", location.hash.replace(/&(at|seat)=\d*/g, "") +
          `&at=${state.at}&seat=${$("eyes").value}`);
        $("spoken").textContent = entry ? `${state.seats[entry.seat].name} ${inSpeech(entry.words)}` : "";
        if (!running || state.at === moves) break;
        await sleep(paceMs());
      }
    } catch (error) {
      toast(error.message);
    }
    if (task === this.#task) $("run").textContent = "Play";
  }

  async #analyse(adviser, seat) {
    fill($("analysis"), html("h2", {}, "Analysis"), html("p", { class: "note" }, `${adviser} is going through the game…`)).hidden = false;
    const analysis = await get(`reviews/${this.key}/analysis`).catch((error) => error);
    if (this.#closed) return;
    if (analysis instanceof Error) {
      fill($("analysis"), html("p", { class: "error" }, analysis.message),
        html("button", { onclick: () => this.#analyse(adviser, seat) }, "Try again"));
      return;
    }
    this.#analysis = analysis;
    drawAnalysis(this.#shown, analysis, seat, {
      onChart: (at) => this.#go(at),
      onVerdict: ({ number }) => (this.#go(number - 1, { pending: true }), revealFelt()),
    });
    this.redraw();
  }
}
