// The rules in force, in words.

import { SUITS } from "./cards.js";
import { $, fill, html } from "./dom.js";

const THROWERS = {
  all: "Everyone may throw in",
  neighbours: "Only the defender's neighbours throw in",
  attacker: "Only the attacker throws in",
  none: "Nobody throws in",
};
const TEAM_THROWERS = { all: "Only the attacker's team throws in", neighbours: "Only the attacker and its next partner throw in" };
const FIVE = { first_bout: "Five attacks at most in the first bout", first_discard: "Five attacks at most until the first discard" };

let drawn;

/** What a chance is the chance of. */
export const stake = ({ teams }) => (teams ? "the team not losing" : "not being the durak");

export function drawRules({ key, rules, seats }) {
  // Within a series only the lead changes.
  if (drawn === `${key} ${rules.first_attacker}`) return;
  drawn = `${key} ${rules.first_attacker}`;
  const transfers = rules.variant === "perevodnoy";
  const lines = [
    `${rules.deck} cards${rules.suits < 4 ? ` in ${rules.suits} suit${rules.suits > 1 ? "s" : ""}` : ""}, hands of ${rules.hand_size}`,
    rules.first_attacker === null ? "First lead: the lowest trump" : `First lead: ${seats[rules.first_attacker].name}`,
    rules.trump && `Trumps are always ${SUITS[rules.trump]}`,
    transfers ? `The defender may transfer${rules.first_bout_transfer ? "" : ", but not in the first bout"}` : "No transfers",
    transfers && rules.show_trump && "Showing the trump of the led rank transfers",
    rules.teams && "Two teams, seated in turn, win or lose together",
    (rules.teams && TEAM_THROWERS[rules.throwers]) || THROWERS[rules.throwers],
    rules.throwers !== "none" && `${rules.throw_after_take ? "Cards" : "No cards"} may be added after a take`,
    rules.max_attacks ? `Attacks in a bout: at most ${rules.max_attacks}` : "Attacks in a bout: up to the defender's hand",
    FIVE[rules.five_card_limit],
    rules.draws ? "A game may end in a draw" : "No draws: the last defender loses",
    `A game is stopped after ${rules.max_bouts} bouts`,
  ];
  $("rules").hidden = false;
  fill($("rules").querySelector("summary"), `Rules: ${rules.variant}, ${rules.teams ? `${rules.players / 2} against ${rules.players / 2}` : `${rules.players} players`}`);
  fill($("rules").querySelector("ul"), lines.filter(Boolean).map((line) => html("li", {}, line)));
}
