// Stepping through a record, beside its analysis.

import { get } from "./api.js";
import { cardOf, inSpeech, withChips } from "./cards.js";
import { drawChart, markChart } from "./chart.js";
import { $, fill, html, sleep, toast } from "./dom.js";
import { drawLog, markLog, told, worthOf } from "./panels.js";
import { paceMs } from "./settings.js";
import { beforeClearing, drawTable, markWorth } from "./table.js";

const NOTICEABLE = 0.03;

export class Review {
  #shown;
  #wanted; // the number of moves that was last asked for
  #analysis = null;
  #errand = 0; // Raising it stops whatever is being shown.
  #closed = false;

  /** `seat` is whose eyes to use, or "" for all cards open. */
  static fetch(key, at, seat) {
    return get(`reviews/${key}?at=${at}${seat === "" ? "" : `&seat=${seat}`}`);
  }

  constructor(state, seat, adviser) {
    [this.#shown, this.#wanted] = [state, state.at];
    fill($("eyes"),
      html("option", { value: "" }, "all cards"),
      state.seats.map(({ name }, i) => html("option", { value: i }, `what ${name} knew`))).value = seat;
    $("eyes").onchange = () => this.#go(this.#wanted);
    $("first").onclick = () => this.#go(0);
    $("back").onclick = () => this.#go(this.#wanted - 1);
    $("forward").onclick = () => this.#go(this.#wanted + 1);
    $("last").onclick = () => this.#go(Infinity);
    $("run").onclick = () => this.#go(this.#wanted + ($("run").textContent === "Play"), $("run").textContent === "Play");
    $("run").textContent = "Play";
    fill($("log"));
    drawLog(state, (number) => this.#go(number));
    this.redraw();
    this.#analyse(adviser);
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
    drawTable(state, { latest, animate });
    const verdict = this.#analysis?.verdicts.find(({ number }) => number === state.at + 1);
    const costly = verdict?.cost >= NOTICEABLE;
    fill($("prompt"),
      latest ? [`${state.at}/${state.log.length}: `, told(state, latest.seat, latest.words)] : "The deal",
      costly && html("small", {}, "Next: ", comparison(verdict)));
    markWorth(costly ? [verdict.best, verdict.played] : []);
    markLog(state.at);
    markChart(state.at);
  }

  async #go(at, running = false) {
    const errand = ++this.#errand;
    const moves = this.#shown.log.length;
    $("run").textContent = running ? "Pause" : "Play";
    try {
      for (; errand === this.#errand; at++) {
        this.#wanted = Math.min(Math.max(at, 0), moves);
        const state = await Review.fetch(this.key, this.#wanted, $("eyes").value);
        const [entry, isNext] = [state.log[state.at - 1], state.at === this.#shown.at + 1];
        if (errand === this.#errand && isNext && entry.ending && cardOf(entry.move)) {
          drawTable(beforeClearing(this.#shown, entry), { latest: entry });
          await sleep(paceMs());
        }
        if (errand !== this.#errand) return;
        this.#shown = state;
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

  async #analyse(adviser) {
    fill($("analysis"), html("p", { class: "note" }, `${adviser} is going through the game…`)).hidden = false;
    const analysis = await get(`reviews/${this.key}/analysis`).catch((error) => error);
    if (this.#closed) return;
    if (analysis instanceof Error) {
      fill($("analysis"), html("p", { class: "error" }, analysis.message));
      return;
    }
    this.#analysis = analysis;
    const { seats } = this.#shown;
    const costly = analysis.costliest.map((number) => analysis.verdicts.find((v) => v.number === number));
    const line = (verdict) => html("li", {},
      html("button", { class: "line", onclick: () => this.#go(verdict.number - 1) },
        html("span", { class: "note" },
          `Move ${verdict.number}, ${seats[verdict.seat].name}: −${Math.round(100 * verdict.cost)} points, `,
          verdict.proved ? html("span", { class: "proved" }, "proved") : "estimated"),
        comparison(verdict)));
    fill($("analysis"),
      html("h2", {}, "Chance of not being the durak"),
      drawChart(analysis, seats.map(({ name }) => name), (at) => this.#go(at)),
      html("p", { class: "note" }, `By what each seat knew. Squares are proved; the rest is ${adviser}'s estimate.`),
      html("h2", {}, "Costliest moves"),
      costly.length ? html("ol", {}, costly.map(line)) : html("p", {}, "None gave away 3 points or more."));
    this.redraw();
  }
}

const comparison = ({ played, best }) =>
  [withChips(played.move), " (", worthOf(played), "); better ", withChips(best.move), " (", worthOf(best), ")"];
