// The form for a new game.

import { wire } from "./dialogs.js";
import { $, fill, html } from "./dom.js";

const VARIANTS = {
  podkidnoy: "The defender beats each card or takes them all. Attackers may throw in more.",
  perevodnoy: "The defender may also lay a card of the same rank, which transfers the attack to the next player.",
};
// In the order of the leaderboard.
const STRENGTHS = { random: "very easy", greedy: "easy", expert: "medium", ismcts: "hard", net: "harder", champion: "hardest" };
const LARGER_DECKS = [36, 52];

const form = $("new-dialog").querySelector("form");
const ruleFields = [...form.querySelectorAll("[name]:not([name=series])")];
const { players, variant, teams, deck, series, hand_size: handSize } = form.elements;

let offer;
// What the person asked for. The form departs from it only while the number of players demands.
let wanted;

/** `openGame` gives the state of the game that a new one would replace, if there is one. */
export function setUpNewGame(offered, openGame, deal) {
  offer = offered;
  const prepare = () => {
    const game = openGame();
    propose(game?.setup ?? offer);
    $("at-stake").textContent = game && !game.gone ? atStake(game) : "";
    // Enter cancels, where dealing would end a game.
    form.querySelector("[data-close]").autofocus = Boolean($("at-stake").textContent);
  };
  wire("new", prepare, () => deal({
    rules: Object.fromEntries(ruleFields.map((field) => [field.name, read(field)])),
    opponents: wanted.opponents.slice(0, players.value - 1),
    series: read(series),
  }).catch(inFormsWords));

  players.onchange = handSize.onchange = variant.onchange = update;
  deck.onchange = () => (wanted.deck = read(deck));
  teams.onchange = () => {
    wanted.teams = teams.checked;
    if (teams.checked) players.value = Math.max(4, 2 * Math.ceil(players.value / 2));
    update();
  };
}

function atStake({ series: tally, result, can_undo: hasChosen }) {
  if (tally && (tally.game > 1 || hasChosen || result)) return "Dealing ends your series, and its tally is lost.";
  return hasChosen && !result ? "Dealing ends the game that you are playing." : "";
}

/** The server names a rule as a program would: `hand_size` for the field "Hand size". */
function inFormsWords({ message }) {
  const labelOf = (name) => form.elements[name.toLowerCase()]?.labels[0].firstChild.textContent.trim();
  throw new Error(message.replace(/\w+_\w+/g, (name, at) => (at ? labelOf(name)?.toLowerCase() : labelOf(name)) ?? name));
}

function propose(setup) {
  for (const field of ruleFields) write(field, setup.rules[field.name]);
  write(series, setup.series);
  const wasForced = deckFor(offer.rules.deck) === setup.rules.deck;
  wanted = {
    deck: wasForced ? offer.rules.deck : setup.rules.deck,
    teams: setup.rules.teams,
    opponents: setup.opponents.map((name) => name ?? offer.opponents[0]),
  };
  update();
}

/** A deck of `size` cards or, if that cannot deal the hands, the next that can. */
function deckFor(size) {
  const sizes = offer.rules.suits === 4 ? [size, ...LARGER_DECKS] : [];
  return sizes.find((cards) => cards >= players.value * handSize.value) ?? size;
}

function update() {
  write(deck, deckFor(wanted.deck));
  for (const option of deck.options) option.disabled = deckFor(Number(option.value)) !== Number(option.value);
  teams.checked = wanted.teams && players.value >= 4 && players.value % 2 === 0;
  $("variant-note").textContent = VARIANTS[variant.value];
  for (const label of form.querySelectorAll(".transfers")) label.hidden = variant.value !== "perevodnoy";
  fill($("opponents"), Array.from({ length: players.value - 1 }, (_, i) => seatField(i)));
}

function seatField(i) {
  const { opponents } = wanted;
  opponents[i] ??= opponents[i - 1];
  const title = !teams.checked ? "Opponent" : i % 2 ? "Partner, seat" : "Opponent, seat";
  const option = (name) => html("option", { value: name, selected: name === opponents[i] },
    Object.hasOwn(STRENGTHS, name) ? `${name} (${STRENGTHS[name]})` : name);
  return html("label", {}, `${title} ${i + 1}`,
    html("select", { onchange: ({ target }) => (opponents[i] = target.value) }, offer.agents.map(option)));
}

function write(field, value) {
  if (field.type === "checkbox") {
    field.checked = Boolean(value);
    return;
  }
  const text = String(value ?? "");
  // The command line may have set a value that the form does not list.
  if (field.options && ![...field.options].some((option) => option.value === text)) {
    field.append(html("option", {}, text));
  }
  field.value = text;
}

function read(field) {
  if (field.type === "checkbox") return field.checked;
  return field.value === "" ? null : Number.isNaN(Number(field.value)) ? field.value : Number(field.value);
}
