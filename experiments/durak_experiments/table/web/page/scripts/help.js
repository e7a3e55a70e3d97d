// The game in a few lines, for somebody who has never played it.

import { SUITS, chip, ranksOf } from "./cards.js";
import { openDialog } from "./dialogs.js";
import { $, fill, html } from "./dom.js";

/** Explain the game by its `rules`, and its `trump` once one is dealt. Resolves when it has been read. */
export function showHelp({ rules, trump }) {
  const lines = {
    "The aim": aim(rules),
    "What beats what": `A higher card of the same suit. From low to high: ${ranksOf(rules).join(" ")}.`,
    "The trump": [
      trump ? ["In this game it is ", chip(trump), ` ${SUITS[trump]}.`] : "One suit in each game.",
      " Any trump beats any card of another suit.",
    ],
    "To attack": attack(rules),
    "To defend": defence(rules),
    "After each bout": `Hands are filled up to ${rules.hand_size} from the talon, the pile on the left, while it lasts.`,
  };
  fill($("primer"), Object.entries(lines).map(([title, words]) => html("p", {}, html("b", {}, `${title}. `), words)));
  openDialog($("help-dialog"));
  return new Promise((resolve) => ($("help-dialog").onclose = resolve));
}

const aim = ({ teams }) => teams
  ? "Get rid of your cards, and help your team to: every second seat is your partner. The team left holding cards has lost."
  : "Get rid of your cards. The last player left holding any has lost, and is the durak: the fool.";

function attack({ players, teams, throwers }) {
  const lead = "Lead a card, or several of one rank, then pass.";
  if (throwers === "none") return lead;
  const others = teams ? "you and your team" : { all: "all but the defender", neighbours: "the defender's neighbours" }[throwers];
  const who = players === 2 || throwers === "attacker" ? "you" : others;
  return `${lead} Once they are beaten, ${who} may throw in more of any rank on the table.`;
}

const defence = ({ variant, first_bout_transfer: inFirstBout }) => [
  "Beat every card, and they are discarded and you attack next. Or take them all, and miss your attack.",
  variant === "perevodnoy" && [
    " Until you have beaten one, you may instead lay a card of the same rank, which transfers the attack",
    inFirstBout ? "." : ", but not in the first bout.",
  ],
];
