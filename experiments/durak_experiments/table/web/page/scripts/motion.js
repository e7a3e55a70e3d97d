// Cards slide from where they were to where they are, so that the eye can follow a move.

import { picture } from "./cards.js";
import { $ } from "./dom.js";

const TIMING = { duration: 280, easing: "ease-out" };
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

function placeOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2, width: element.offsetWidth };
}

const onFelt = () => [...$("felt").querySelectorAll("[data-card]")];
const handOf = (seat) => $("felt").querySelector(`.seat[data-seat="${seat}"] .fan`) ?? $("hand");
const pile = (name) => $(name).firstChild;

export const placesOfCards = () =>
  new Map(onFelt().map((card) =>
    [card.dataset.card, { ...placeOf(card), inBout: $("bout").contains(card) }]));

export function moveCards(before, latest) {
  if (stillness.matches) return;
  const gone = new Map(before);
  for (const card of onFelt()) {
    const [name, to] = [card.dataset.card, placeOf(card)];
    const source = $("bout").contains(card) ? latest && handOf(latest.seat) : latest?.ending && pile("talon");
    const from = before.get(name) ?? (source && { ...placeOf(source), width: 0.6 * to.width });
    gone.delete(name);
    if (from && Math.hypot(from.x - to.x, from.y - to.y) > 14) {
      card.animate([{ ...offset(from, to), offset: 0 }], TIMING);
    }
  }
  const ending = latest?.ending;
  for (const [name, from] of gone) {
    if (ending && from.inBout) flyOff(name, from, ending.taken ? handOf(ending.defender) : pile("discards"));
  }
}

const offset = (there, here) =>
  ({ translate: `${there.x - here.x}px ${there.y - here.y}px`, scale: there.width / here.width });

function flyOff(name, from, target) {
  const ghost = picture(name, { class: "card flying", "--card": `${from.width}px`, "aria-hidden": "true" });
  Object.assign(ghost.style, { left: `${from.x - from.width / 2}px`, top: `${from.y - 0.7 * from.width}px` });
  document.body.append(ghost);
  const end = { ...offset({ ...placeOf(target), width: 0.7 * from.width }, from), opacity: 0.3 };
  ghost.animate([end], { ...TIMING, duration: 380 }).onfinish = () => ghost.remove();
}
