// The log, the hint and the beliefs.

import { SUITS, chip, ranksOf, withChips } from "./cards.js";
import { $, classes, fill, html, percent, points } from "./dom.js";
import { stake } from "./rules.js";
import { sideOf } from "./table.js";

export const worthOf = (ranked) =>
  ranked.proved ? html("span", { class: `proved ${ranked.proved}` }, `proved ${ranked.proved}`) : percent(ranked.chance);

export const told = (state, seat, words) =>
  [html("b", { class: sideOf(state, seat) }, state.seats[seat].name), " ", withChips(words)];

/** Only the lines that changed are made. With `onMove`, each is a numbered button. */
export function drawLog(state, onMove) {
  const lines = $("log").children;
  const mark = (entry) => `${state.key} ${state.series?.game} ${entry?.move}`;
  const stale = [...lines].findIndex((line, i) => line.dataset.mark !== mark(state.log[i]));
  while (stale >= 0 && lines.length > stale) $("log").lastChild.remove();
  const kept = lines.length;
  $("log").append(...state.log.slice(kept).map((entry, i) => {
    const look = classes("line", entry.move === "pass" && "quiet", entry.ends_volley && "slight");
    const button = onMove && { onclick: () => onMove(kept + i + 1), tabindex: -1 };
    return html("li", { "data-mark": mark(entry) },
      html(button ? "button" : "p", { class: look, ...button },
        button && html("span", { class: "number" }, `${kept + i + 1} `),
        told(state, entry.seat, entry.words)),
      entry.ending && html("p", { class: "ending" }, told(state, entry.ending.defender, entry.ending.words)));
  }));
  scrollLog();
}

/** To the present move: a replay's, or else the last. */
function scrollLog() {
  const [log, next] = [$("log"), $("log").querySelector(".later")];
  log.scrollTop = next ? next.offsetTop - log.clientHeight / 2 : log.scrollHeight;
}

new ResizeObserver(scrollLog).observe($("log"));

/** Mark how far a replay has got. */
export function markLog(at) {
  for (const [i, line] of [...$("log").children].entries()) {
    line.classList.toggle("later", i >= at);
    line.firstChild.ariaCurrent = i + 1 === at ? "step" : null;
  }
  scrollLog();
}

export function drawSeries({ series }) {
  $("series").hidden = !series;
  if (!series) return;
  const count = (name, games) => html("li", {}, name, ": ", html("b", {}, String(games)));
  fill($("series"),
    html("h2", {}, `Game ${series.game}; lost so far`),
    html("ol", {},
      series.sides.map(({ name, lost }) => count(name, lost)),
      series.draws > 0 && count("nobody", series.draws)));
}

export function drawAdvice({ rules }, ranking, adviser, onMove) {
  const source = ranking.every((ranked) => ranked.proved)
    ? "Proved by the solver: you can name every card that is left."
    : `The chance of ${stake(rules)}, as ${adviser} estimates it.`;
  fill($("advice"),
    html("h2", {}, "Hint"),
    html("ol", {}, ranking.map((ranked) => html("li", {},
      html("button", { class: "line", "--chance": ranked.chance, onclick: () => onMove(ranked.move) },
        html("span", {}, withChips(ranked.move)), html("b", {}, worthOf(ranked)))))),
    html("p", { class: "note" }, source)).hidden = false;
}

/** `cards` has each unseen card's chance of being with each seat, then in the talon; or is null. */
export function drawBelief(state, cards, adviser) {
  $("belief").hidden = !cards;
  if (!cards) return;

  const holders = [
    ...state.seats.map(({ name, cards: held }, seat) => seat > 0 && held.length > 0 && name),
    state.talon > 0 && "the talon",
  ];
  // The menu is changed in place, since it may be open while the opponents move.
  const menu = $("holder");
  menu.length = holders.length;
  for (const [i, option] of [...menu.options].entries()) {
    const text = holders[i] ? `With ${holders[i]}` : "";
    if (option.textContent !== text) option.textContent = text;
    option.hidden = option.disabled = !holders[i];
  }
  if (!holders[menu.selectedIndex]) menu.selectedIndex = holders.findIndex(Boolean);
  menu.onchange = () => fill($("belief").querySelector("table"), beliefRows(state, cards, menu.selectedIndex));
  menu.onchange();
  $("belief").querySelector(".note").textContent = `In per cent, as ${adviser} believes from what you have seen.`;
}

function beliefRows({ rules }, cards, holder) {
  const ranks = ranksOf(rules);
  const cell = (card) => {
    const chance = cards[card]?.[holder];
    return html("td", { "--chance": chance }, chance === undefined ? null : String(points(chance)));
  };
  return [
    html("tr", {}, html("th"), ranks.map((rank) => html("th", { scope: "col" }, rank))),
    Object.keys(SUITS).slice(0, rules.suits).map((suit) =>
      html("tr", {}, html("th", { scope: "row" }, chip(suit)), ranks.map((rank) => cell(rank + suit)))),
  ];
}
