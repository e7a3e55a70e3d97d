// Drawing a state of the game on the felt.

import { cardOf, chip, kindOf, picture, pip, spoken } from "./cards.js";
import { $, classes, fill, html, percent } from "./dom.js";
import { fitFelt } from "./fitting.js";
import { moveCards, placesOfCards } from "./motion.js";
import { drawRules } from "./rules.js";

const BUBBLES = { pass: "Pass", take: "I take", show: "Shows the trump", transfer: "Transfer" };
const USES = { defend: "beat", transfer: "transfer" };
const MAX_GUESSES = 6;
const DISCARD_ANGLES = [-9, 12, -20, 4, 21, -3];

export const defenderOf = (state) =>
  state.seats.findIndex((seat) => ["defends", "takes"].includes(seat.role));
/** In a game of teams, whether a seat is one of "ours" or "theirs". */
export const sideOf = ({ seats, you }, seat) =>
  "team" in seats[seat] && (seats[seat].team === seats[you ?? 0].team ? "ours" : "theirs");
export const cardToBeat = (state) => state.table.find(([, defence]) => !defence)?.[0];

/**
 * `latest` is the log entry that led here, and `onCard` makes the bottom hand playable.
 * `result` is what to offer once the game is over. Fill the prompt and the buttons first, since the
 * cards get the room that those leave.
 */
export function drawTable(state, { latest, onCard, result, ranking = [], belief = null, animate = true } = {}) {
  const before = animate && placesOfCards();
  const { players } = state.rules;
  drawRules(state);

  const others = Array.from({ length: players - 1 }, (_, i) => (state.bottom + 1 + i) % players);
  $("others").className = players > 3 ? "many" : "";
  fill($("others"), others.map((seat, i) => {
    const fromCentre = players > 3 ? (2 * i) / (players - 2) - 1 : 0;
    const { cards } = state.seats[seat];
    const need = Math.max(1, cards.filter(Boolean).length / 8);
    return html("div", { class: "seat", "data-seat": seat, "--drop": fromCentre ** 2, "--need": need },
      plate(state, seat, latest),
      html("div", { class: "fan" }, row(cards.map(restingSlot))),
      html("div", { class: "guesses" }));
  }));

  const hand = state.seats[state.bottom].cards;
  fill($("mine"), plate(state, state.bottom, latest));
  $("hand").dataset.seat = state.bottom;
  $("hand").classList.toggle("choosing", state.legal.length > 0);
  fill($("hand"), row(hand.map(onCard ? (card) => liveSlot(card, state, onCard) : restingSlot)));

  drawPiles(state);
  drawBout(state, result);
  annotate(state, ranking, belief);
  if (before) moveCards(before, latest);
}

/** Put a hint's `ranking` and the likeliest cards by a `belief` on the felt, and make room for them. */
export function annotate(state, ranking, belief) {
  markWorth(ranking);
  markGuesses(state, belief);
  fitFelt();
}

/** The table as the last move of a bout left it, before it is cleared. */
export function beforeClearing(previous, entry) {
  const { table, defender, taken } = entry.ending;
  const seats = previous.seats.map((seat) => ({ ...seat, cards: [...seat.cards] }));
  const [laid, { cards }] = [cardOf(entry.move), seats[entry.seat]];
  if (laid) cards.splice(Math.max(cards.indexOf(laid), 0), 1);
  if (taken) seats[defender].role = "takes";
  return { ...previous, seats, table, legal: [], to_play: null };
}

/** Label cards and buttons with the worth of their moves. A card with two uses has a label for each. */
function markWorth(ranking) {
  for (const label of $("felt").querySelectorAll(".worth")) label.remove();
  for (const ranked of ranking) {
    const card = cardOf(ranked.move);
    const target = $("felt").querySelector(
      card ? `.fan [data-card="${card}"]` : `#actions [data-move="${ranked.move}"]`);
    const label = worthLabel(ranked, ranking);
    if (card && ranking.some((other) => other !== ranked && cardOf(other.move) === card)) {
      label.prepend(html("small", {}, `${USES[kindOf(ranked.move)]} `));
    }
    target?.append(label);
  }
}

function markGuesses(state, belief) {
  for (const box of $("others").children) {
    const seat = Number(box.dataset.seat);
    const most = Math.min(state.seats[seat].cards.length, state.seats.length > 3 ? 3 : MAX_GUESSES);
    const likeliest = Object.entries(belief ?? {})
      .filter(([, chances]) => chances[seat] > 0)
      .sort(([, a], [, b]) => b[seat] - a[seat]);
    fill(box.querySelector(".guesses"), likeliest.slice(0, most).map(([card, chances]) =>
      html("span", {}, chip(card), percent(chances[seat]))));
  }
}

export const worthLabel = (ranked, ranking) =>
  html("span", { class: classes("worth", ranked.value === ranking[0].value && "best") },
    ranked.proved ?? percent(ranked.chance));

function plate(state, seat, latest) {
  const { name, role, cards, side } = state.seats[seat];
  const said = latest?.seat === seat && !latest.ends_volley && BUBBLES[kindOf(latest.move)];
  const cleared = latest?.ending && !state.table.length;
  const look = classes("plate", state.to_play === seat && "turn", role === "out" && role, seat === state.you && "you");
  return html("div", { class: classes(look, sideOf(state, seat)) },
    side && html("span", { class: "side" }, side),
    // A long name loses its middle, and keeps the ending that tells it from its twins.
    html("b", { title: name }, name.split(/(?= \d$)/).map((part) => html("span", {}, part))),
    html("small", {},
      role ? html("span", { class: `role ${role}` }, role) : null,
      role !== "out" && `${cards.length} card${cards.length === 1 ? "" : "s"}`),
    said && !cleared && html("span", { class: "bubble" }, said));
}

const row = (slots) => html("div", { class: "row" }, slots);
const restingSlot = (card) => html("div", { class: classes("slot", !card && "down") }, picture(card));

function liveSlot(card, state, onCard) {
  const legal = state.legal.some((move) => cardOf(move) === card);
  return html("button", {
    class: classes("slot", legal && "legal"),
    "aria-label": spoken(card),
    "aria-disabled": String(!legal),
    tabindex: legal ? 0 : -1,
    onclick: () => onCard(card),
  }, picture(card));
}

function drawPiles({ talon, trump, trump_card: trumpCard, discards }) {
  const layers = Array.from({ length: Math.ceil((talon - 1) / 5) }, (_, i) => i);
  fill($("talon"),
    html("div", { class: "pile" },
      talon ? picture(trumpCard, { class: "card trump" }) : html("div", { class: "counter" }, pip(trump)),
      layers.map((layer) => picture(null, { "--layer": layer }))),
    html("p", {}, talon ? `Talon ${talon} ` : "Trump ", chip(trump)));
  const angles = DISCARD_ANGLES.slice(0, Math.ceil(discards / 4));
  fill($("discards"),
    html("div", { class: "pile" }, angles.map((angle) => picture(null, { "--angle": angle }))),
    html("p", {}, `Discards ${discards}`));
}

function drawBout(state, result) {
  const defender = state.seats[defenderOf(state)];
  const next = defender?.role === "defends" && cardToBeat(state);
  $("bout").className = state.result ? "over" : "";
  if (state.result) {
    fill($("bout"), html("div", { class: "result" },
      html("h2", {}, state.result),
      state.series && html("p", {}, `${state.series.tally} ${state.series.lead}`),
      html("div", {}, result)));
    return;
  }
  fill($("bout"),
    state.table.map(([attack, defence]) =>
      html("div", { class: classes("pair", attack === next && "next") },
        picture(attack),
        defence && picture(defence, { "aria-label": `beaten by the ${spoken(defence)}` }))),
    state.table.length > 0 && html("p", { class: "room" }, `${state.table.length} of at most ${state.limit} attacks`));
}
