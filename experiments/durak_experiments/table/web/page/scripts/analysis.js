// The panel of a replay: each seat's chances, and the moves that cost the most.

import { withChips } from "./cards.js";
import { drawChart, markDrops } from "./chart.js";
import { $, fill, html, points } from "./dom.js";
import { worthOf } from "./panels.js";
import { stake } from "./rules.js";

const NOTICEABLE = 0.03;
const FIRST_FEW = 5;

export const isCostly = (verdict) => verdict.cost >= NOTICEABLE;

/** The difference of the two percentages that are shown with it. */
const pointsLost = ({ played, best }) => points(best.chance) - points(played.chance);

export const comparison = ({ played, best }) =>
  [withChips(played.move), " (", worthOf(played), "); better ", withChips(best.move), " (", worthOf(best), ")"];

/** The list opens on the moves of `seat`, or if that is null on everyone's. */
export function drawAnalysis({ rules, seats }, analysis, seat, { onChart, onVerdict }) {
  const names = seats.map(({ name }) => name);
  const costly = analysis.verdicts.filter(isCostly).sort((a, b) => pointsLost(b) - pointsLost(a));
  const costlyOf = (mover) => costly.filter((verdict) => mover === null || verdict.seat === mover);
  const line = (verdict) => html("li", {},
    html("button", { class: "line", onclick: () => onVerdict(verdict) },
      html("span", { class: "note" },
        `Move ${verdict.number}, ${names[verdict.seat]}: −${pointsLost(verdict)} points, `,
        verdict.proved ? "proved" : "estimated"),
      comparison(verdict)));

  function list(mover, count = FIRST_FEW) {
    const all = costlyOf(mover);
    const showAll = () => {
      list(mover, Infinity);
      $("costly").querySelectorAll(".line")[count].focus();
    };
    fill($("costly"),
      all.length ? html("ol", {}, all.slice(0, count).map(line)) : html("p", {}, "None gave away 3 points or more."),
      all.length > count && html("button", { onclick: showAll }, `Show all ${all.length}`));
    markDrops(mover, all.slice(0, count), analysis.moves);
  }

  const option = (mover, name) =>
    html("option", { value: mover ?? "", selected: mover === seat }, `${name}: ${costlyOf(mover).length}`);
  const choose = ({ target }) => list(target.value === "" ? null : Number(target.value));
  fill($("analysis"),
    html("h2", {}, `Chance of ${stake(rules)}`),
    drawChart(analysis, names, onChart),
    html("p", { class: "note" }, `By what each seat knew. Squares are proved; the rest is ${analysis.adviser}'s estimate.`),
    html("h2", {}, "Costliest moves"),
    html("select", { id: "whose", "aria-label": "Whose moves", onchange: choose },
      names.map((name, mover) => option(mover, name)), option(null, "Everyone")),
    html("div", { id: "costly" }));
  list(seat);
}
