// Drawing a state of the game on the felt.

import { cardOf, chip, kindOf, picture, pip, spoken } from "./cards.js";
import { $, classes, fill, html, percent } from "./dom.js";
import { moveCards, placesOfCards } from "./motion.js";

const BUBBLES = { pass: "Pass", take: "I take", show: "Shows the trump", transfer: "Transfer" };
const DISCARD_ANGLES = [-9, 12, -20, 4, 21, -3];

export const defenderOf = (state) =>
  state.seats.findIndex((seat) => ["defends", "takes"].includes(seat.role));
export const endsVolley = (entry) => entry.words === "ended the volley";
export const cardToBeat = (state) => state.table.find(([, defence]) => !defence)?.[0];

/**
 * `latest` is the log entry that led here, and `onCard` makes the bottom hand playable.
 * `result` is what to offer once the game is over.
 */
export function drawTable(state, { latest, onCard, result, animate = true } = {}) {
  const before = animate && placesOfCards();
  const { players, variant, deck } = state.rules;
  $("variant").textContent = `${variant}, ${players} players, ${deck} cards`;

  const others = Array.from({ length: players - 1 }, (_, i) => (state.bottom + 1 + i) % players);
  $("others").className = players > 3 ? "many" : "";
  fill($("others"), others.map((seat, i) => {
    const fromCentre = players > 3 ? (2 * i) / (players - 2) - 1 : 0;
    return html("div", { class: "seat", "data-seat": seat, "--drop": fromCentre ** 2 },
      plate(state, seat, latest), html("div", { class: "fan" }), html("div", { class: "guesses" }));
  }));
  for (const [i, fan] of $("others").querySelectorAll(".fan").entries()) {
    spread(fan, state.seats[others[i]].cards.map(restingSlot), 0.3);
  }

  const hand = state.seats[state.bottom].cards;
  fill($("mine"), plate(state, state.bottom, latest));
  $("hand").dataset.seat = state.bottom;
  $("hand").classList.toggle("choosing", state.legal.length > 0);
  spread($("hand"), hand.map(onCard ? (card) => liveSlot(card, state, onCard) : restingSlot), 0.4);

  drawPiles(state);
  drawBout(state, result);
  if (before) moveCards(before, latest);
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

/** Label cards and buttons with the worth of their moves. The best move comes first. */
export function markWorth(ranking) {
  for (const label of $("felt").querySelectorAll(".worth")) label.remove();
  for (const ranked of ranking) {
    const card = cardOf(ranked.move);
    const target = $("felt").querySelector(
      card ? `.fan [data-card="${card}"]` : `#actions [data-move="${ranked.move}"]`);
    if (target && !target.querySelector(".worth")) target.append(worthLabel(ranked, ranking));
  }
}

export const worthLabel = (ranked, ranking) =>
  html("span", { class: classes("worth", ranked.value === ranking[0].value && "best") },
    ranked.proved ?? percent(ranked.chance));

function plate(state, seat, latest) {
  const { name, role, cards } = state.seats[seat];
  const said = latest?.seat === seat && (endsVolley(latest) ? "Done" : BUBBLES[kindOf(latest.move)]);
  const cleared = latest?.ending && !state.table.length;
  return html("div", { class: classes("plate", state.to_play === seat && "turn", role === "out" && role) },
    // A long name loses its middle, and keeps the number that tells it from its twins.
    html("b", { title: name }, name.split(/(?= \d$)/).map((part) => html("span", {}, part))),
    html("small", {},
      role ? html("span", { class: `role ${role}` }, role) : null,
      role !== "out" && `${cards.length} card${cards.length === 1 ? "" : "s"}`),
    said && !cleared && html("span", { class: "bubble" }, said));
}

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

/** Lay slots in as few even rows as leave `share` of each open card's width in sight. */
function spread(fan, slots, share) {
  fill(fan, html("div", { class: "row" }, slots));
  if (!slots.length) return;
  const width = slots[0].firstChild.offsetWidth;
  const needed = slots.slice(1).reduce((sum, slot) => sum + (slot.matches(".down") ? 0.09 : share), 0);
  const rows = Math.ceil((needed * width) / Math.max(fan.clientWidth - width * (1 - share), width)) || 1;
  const length = Math.ceil(slots.length / rows);
  fill(fan, Array.from({ length: Math.ceil(slots.length / length) }, (_, row) =>
    html("div", { class: "row" }, slots.slice(row * length, (row + 1) * length))));
  fan.classList.toggle("crowded", slots.length > 1 && slots[0].offsetWidth < 46);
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
  $("bout").style.setProperty("--pairs", state.table.length);
  if (state.result) {
    fill($("bout"), html("div", { class: "result" }, html("h2", {}, state.result), html("div", {}, result)));
    return;
  }
  fill($("bout"),
    state.table.map(([attack, defence]) =>
      html("div", { class: classes("pair", attack === next && "next") },
        picture(attack),
        defence && picture(defence, { "aria-label": `beaten by the ${spoken(defence)}` }))),
    state.table.length > 0 && html("p", { class: "room" }, `${state.table.length} of at most ${state.limit} attacks`));
}
