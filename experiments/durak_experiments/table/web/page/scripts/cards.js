// Cards as pictures, as chips in a line of text, and in words.

import { html, svg } from "./dom.js";

export const SUITS = { S: "spades", H: "hearts", D: "diamonds", C: "clubs" };
export const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
const RANK_WORDS = { J: "jack", Q: "queen", K: "king", A: "ace" };
const CARD = /\b((?:10|[2-9JQKA])[SHDC])\b/;

export const cardOf = (move) => move.split(" ")[1];
export const kindOf = (move) => move.split(" ")[0];

/** Fetch the drawings that every card on the page refers to. */
export async function loadDeck() {
  const text = await (await fetch("api/cards.svg")).text();
  const deck = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  document.body.append(html("div", { class: "unseen", "aria-hidden": "true" }, deck));
}

const drawing = (name, height) =>
  svg("svg", { viewBox: `0 0 100 ${height}`, "aria-hidden": "true" },
    svg("use", { href: `#durak-${name}` }));

export const pip = (suit) => drawing(SUITS[suit], 100);

export function spoken(card) {
  const rank = card.slice(0, -1);
  return `${rank && `${RANK_WORDS[rank] ?? rank} of `}${SUITS[card.at(-1)]}`;
}

/** A card, face down if it is null. */
export function picture(card, attributes = {}) {
  const named = card ? { "data-card": card, role: "img", "aria-label": spoken(card) } : {};
  return html("span", { class: "card", ...named, ...attributes }, drawing(card ?? "back", 140));
}

/** A card, or a suit alone, the size of a word. */
export function chip(card) {
  const suit = card.at(-1);
  return html("span", { class: `chip ${SUITS[suit]}`, role: "img", "aria-label": spoken(card) },
    card.slice(0, -1), pip(suit));
}

/** The server's words for a move, with chips for the cards. Never give it a name. */
export const withChips = (words) => words.split(CARD).map((part, i) => (i % 2 ? chip(part) : part));
export const inSpeech = (words) =>
  words.split(CARD).map((part, i) => (i % 2 ? spoken(part) : part)).join("");
