// Cards as pictures, as chips in a line of text, and in words.

import { get } from "./api.js";
import { html } from "./dom.js";

export const SUITS = { S: "spades", H: "hearts", D: "diamonds", C: "clubs" };
const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
const RANK_WORDS = { J: "jack", Q: "queen", K: "king", A: "ace" };
const CARD = /\b((?:10|[2-9JQKA])[SHDC])\b/;

export const ranksOf = ({ deck, suits }) => RANKS.slice(-deck / suits);
export const cardOf = (move) => move.split(" ")[1];
export const kindOf = (move) => move.split(" ")[0];

const FOUR_COLOURS = { D: "#1560c4", C: "#17803a" };
const images = new Map(); // An image that is held stays decoded.
let drawings;

/** Turn the server's drawings into images, which cost the browser far less than inline SVG. */
export async function loadDeck(fourColours) {
  drawings ??= await get("deck");
  const colours = fourColours ? FOUR_COLOURS : {};
  const { style } = document.documentElement;
  for (const suit of Object.keys(FOUR_COLOURS)) style.setProperty(`--${SUITS[suit]}-ink`, colours[suit] ?? "");
  await Promise.all(Object.entries(drawings).map(async ([name, text]) => {
    const drawing = new DOMParser().parseFromString(text, "image/svg+xml");
    for (const [suit, colour] of Object.entries(colours)) {
      const inked = name === SUITS[suit] ? "path" : `#durak-${SUITS[suit]} path, [id$="${suit}"] > text`;
      for (const part of drawing.querySelectorAll(inked)) part.setAttribute("fill", colour);
    }
    const image = new Image();
    const file = new Blob([new XMLSerializer().serializeToString(drawing)], { type: "image/svg+xml" });
    image.src = URL.createObjectURL(file);
    await image.decode();
    images.set(name, image);
  }));
}

const drawing = (name) => html("img", { src: images.get(name).src, alt: "", draggable: "false" });

export const pip = (suit) => drawing(SUITS[suit]);

export function spoken(card) {
  const rank = card.slice(0, -1);
  return `${rank && `${RANK_WORDS[rank] ?? rank} of `}${SUITS[card.at(-1)]}`;
}

/** A card, face down if it is null. */
export function picture(card, attributes = {}) {
  const named = card ? { "data-card": card, role: "img", "aria-label": spoken(card) } : {};
  return html("span", { class: "card", ...named, ...attributes }, drawing(card ?? "back"));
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
