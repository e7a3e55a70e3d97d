// What the page says to the person in seat 0.

import { cardOf, chip, kindOf } from "./cards.js";
import { cardToBeat, defenderOf } from "./table.js";

export const BUTTON_LABELS = { take: "Take", pass: "Pass", show: "Show trump" };

const can = (state, kind) => state.legal.some((move) => kindOf(move) === kind);

function volleyIsOpen({ log, table }) {
  return table.length > 0 && log.at(-1).seat === 0 && log.at(-1).move !== "pass";
}

export function prompt(state) {
  if (state.to_play === null) return "";
  if (state.to_play !== 0) return `${state.seats[state.to_play].name} to play…`;
  const defender = state.seats[defenderOf(state)];
  if (can(state, "take")) {
    const [target, transfers] = [chip(cardToBeat(state)), can(state, "transfer") || can(state, "show")];
    if (can(state, "defend")) return ["Beat ", target, transfers ? ", transfer, or take." : " or take."];
    return ["You cannot beat ", target, transfers ? ". Transfer or take." : ". Take the cards."];
  }
  if (!state.table.length) return `Your attack: lead a card at ${defender.name}.`;
  if (!can(state, "attack")) return "You have nothing to add, so pass.";
  if (defender.role === "takes") return `${defender.name} takes. Add more cards, or pass.`;
  return volleyIsOpen(state) ? "Add another card, or pass." : "Throw in a card, or pass.";
}

export function choiceLabel(state, move) {
  if (kindOf(move) === "defend") return ["Beat ", chip(cardToBeat(state))];
  const receiver = state.seats[state.transfers.to];
  return move === "show" ? "Only show it, and transfer" : `Transfer to ${receiver.name}`;
}

/** The moves that a click on a card may mean. */
export function movesWith(state, card) {
  const shows = state.table.length > 0 && card === state.table[0][0].slice(0, -1) + state.trump;
  return state.legal.filter((move) => cardOf(move) === card || (move === "show" && shows));
}

export function whyNot(state, card) {
  if (state.to_play !== 0) return "It is not your turn.";
  if (can(state, "take")) {
    const barred = state.transfers.barred[card];
    return [chip(card), " does not beat ", chip(cardToBeat(state)), barred ? `, and cannot transfer: ${barred}.` : "."];
  }
  if (state.table.length === state.limit) return "The bout has reached its limit.";
  return [chip(card), " matches no rank on the table."];
}
