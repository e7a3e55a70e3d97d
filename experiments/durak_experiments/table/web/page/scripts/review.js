// Stepping through a record, beside its analysis.

import { comparison, drawAnalysis, isCostly } from "./analysis.js";
import { get } from "./api.js";
import { cardOf, inSpeech } from "./cards.js";
import { markChart } from "./chart.js";
import { $, fill, html, sleep, toast } from "./dom.js";
import { revealFelt } from "./fitting.js";
import { drawLog, markLog, told } from "./panels.js";
import { paceMs } from "./settings.js";
import { beforeClearing, drawTable } from "./table.js";

export class Review {
  #shown;
  #wanted; // the number of moves that was last asked for
  #poised = false; // whether the subject is the next move, not the last
  #analysis = null;
  #errand = 0; // Raising it stops whatever is being shown.
  #closed = false;

  /** `seat` is whose eyes to use, or "" for all cards open. */
  static async fetch(key, at, seat) {
    const state = await get(`reviews/${key}?at=${at}${seat === "" ? "" : `&seat=${seat}`}`);
    if (state.you !== null) state.seats[state.you].name += " (you)";
    return state;
  }

  constructor(state, seat, adviser) {
    [this.#shown, this.#wanted] = [state, state.at];
    fill($("eyes"),
      html("option", { value: "" }, "All cards"),
      state.seats.map(({ name }, i) => html("option", { value: i }, `As ${name} saw it`))).value = seat;
    $("eyes").onchange = () => (this.#go(this.#wanted, { poised: this.#poised }), revealFelt());
    $("first").onclick = () => this.#go(0);
    $("back").onclick = () => this.#go(this.#wanted - !this.#poised);
    $("forward").onclick = () => this.#go(this.#wanted + 1);
    $("last").onclick = () => this.#go(Infinity);
    $("run").onclick = () => {
      const running = $("run").textContent === "Play";
      this.#go(this.#wanted + running, { running });
    };
    $("run").textContent = "Play";
    fill($("log"));
    drawLog(state, (number) => (this.#go(number), revealFelt()));
    this.redraw();
    this.#analyse(adviser, seat === "" ? state.you : Number(seat));
  }

  get key() {
    return this.#shown.key;
  }

  close() {
    this.#errand++;
    this.#closed = $("analysis").hidden = true;
  }

  press(event) {
    const button = { ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last" }[event.key];
    if (!button) return;
    event.preventDefault();
    $(button).click();
  }

  redraw(animate = false) {
    const state = this.#shown;
    const latest = state.log[state.at - 1];
    const next = this.#analysis?.verdicts.find((verdict) => verdict.number === state.at + 1 && isCostly(verdict));
    const poised = this.#poised && next;
    const place = (number) => `Move ${number} of ${state.log.length}: `;
    fill($("prompt"),
      poised ? [place(next.number), told(state, next.seat, "to play")]
        : latest ? [place(state.at), told(state, latest.seat, latest.words)] : "The deal",
      next && html("small", {}, poised ? "Played " : `Next, move ${next.number}: `, comparison(next)));
    drawTable(state, { latest, animate, ranking: next ? [next.best, next.played] : [] });
    markLog(poised ? next.number : state.at);
    markChart(state.at);
  }

  async #go(at, { running = false, poised = false } = {}) {
    const errand = ++this.#errand;
    const moves = this.#shown.log.length;
    $("run").textContent = running ? "Pause" : "Play";
    try {
      for (; errand === this.#errand; at++) {
        this.#wanted = Math.min(Math.max(at, 0), moves);
        const state = await Review.fetch(this.key, this.#wanted, $("eyes").value);
        const [entry, isNext] = [state.log[state.at - 1], state.at === this.#shown.at + 1];
        if (errand === this.#errand && isNext && !poised && entry.ending && cardOf(entry.move)) {
          drawTable(beforeClearing(this.#shown, entry), { latest: entry });
          await sleep(paceMs());
        }
        if (errand !== this.#errand) return;
        [this.#shown, this.#poised] = [state, poised];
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
    if (errand === this.#errand) $("run").textContent = "Play";
  }

  async #analyse(adviser, seat) {
    fill($("analysis"), html("p", { class: "note" }, `${adviser} is going through the game…`)).hidden = false;
    const analysis = await get(`reviews/${this.key}/analysis`).catch((error) => error);
    if (this.#closed) return;
    if (analysis instanceof Error) {
      fill($("analysis"), html("p", { class: "error" }, analysis.message));
      return;
    }
    this.#analysis = analysis;
    drawAnalysis(this.#shown, analysis, seat, {
      onChart: (at) => this.#go(at),
      onVerdict: ({ number }) => (this.#go(number - 1, { poised: true }), revealFelt()),
    });
    this.redraw();
  }
}
