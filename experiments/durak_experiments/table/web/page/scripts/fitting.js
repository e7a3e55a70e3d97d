// Making the felt fit the window, so that hand, bout, prompt and buttons are in view together.

import { $, fill, html } from "./dom.js";

// What gives way, in turn: the cards' size, the guesses under each seat, and the seats, which lose
// their face-down cards and then scroll.
const STEPS = [[1, ""], [0.88, ""], [0.76, ""], [0.76, "tight"], [0.64, "tight"], [0.64, "tight cramped"]];
const PAIR = { width: 1.3, height: 1.86, gap: 6 }; // as in table.css: in cards, and in pixels
const FINGER = 24; // pixels of each card in the hand that stay in sight

let fitted; // the demands that the present step was chosen for

export function fitFelt() {
  layFans();
  // Each step restyles the whole felt, so they are tried only when something has changed its size.
  if (demands() !== fitted) {
    for (const [zoom, look] of STEPS) {
      $("felt").className = look;
      $("felt").style.setProperty("--zoom", zoom);
      layFans();
      if (handIsInView()) break;
    }
    fitted = demands();
  }
  $("hand").classList.toggle("crowded", $("hand").querySelector(".slot")?.offsetWidth < 46);
  sizeBout();
}

/** The pairs are as large as any number of rows allows. CSS could say so, but restyles slowly. */
function sizeBout() {
  const [bout, style] = [$("bout"), getComputedStyle($("bout"))];
  const width = bout.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
  const height = bout.clientHeight - parseFloat(style.paddingTop) - parseFloat(style.paddingBottom);
  const pairs = [...bout.querySelectorAll(".pair")];
  const rooms = pairs.map((_, i) => Math.min(
    (width / Math.ceil(pairs.length / (i + 1)) - PAIR.gap - 1) / PAIR.width,
    (height - i * PAIR.gap) / (i + 1) / PAIR.height));
  for (const pair of pairs) pair.style.setProperty("--room", `${Math.max(...rooms)}px`);
}

const demands = () => [
  $("felt").offsetWidth,
  ...[$("felt"), ...$("felt").children].map((part) => part.offsetHeight),
  $("bout").className,
  Boolean($("others").querySelector(".guesses > *")),
].join();

function handIsInView() {
  const floor = $("felt").clientHeight - parseFloat(getComputedStyle($("felt")).paddingBottom);
  return $("hand").offsetTop + $("hand").offsetHeight <= floor + 1;
}

function layFans() {
  const fans = [...$("felt").querySelectorAll(".fan")];
  // All are measured before any is changed, which spares the browser a layout for each.
  const lengths = fans.map(rowLength);
  fans.forEach((fan, i) => layRows(fan, lengths[i]));
}

/** The length of the fewest even rows that leave the corner of each open card in sight. */
function rowLength(fan) {
  const slots = [...fan.querySelectorAll(".slot")];
  if (!slots.length) return 0;
  const width = slots[0].firstChild.offsetWidth;
  const strip = fan === $("hand") ? Math.max(0.4 * width, FINGER) : 0.3 * width;
  const needs = slots.map((slot) => (slot.matches(".down") ? 0.09 * width : strip));
  const room = fan.clientWidth - width;
  const fits = (row) => row.slice(0, -1).reduce((sum, need) => sum + need, 0) <= room;
  for (let rows = 1; rows < slots.length; rows++) {
    const length = Math.ceil(slots.length / rows);
    if (inRows(needs, length).every(fits)) return length;
  }
  return 1;
}

const inRows = (items, length) =>
  Array.from({ length: Math.ceil(items.length / length) }, (_, i) => items.slice(i * length, (i + 1) * length));

function layRows(fan, length) {
  if (!length || fan.firstChild.children.length === length) return;
  const focused = fan.contains(document.activeElement) && document.activeElement;
  fill(fan, inRows([...fan.querySelectorAll(".slot")], length).map((row) => html("div", { class: "row" }, row)));
  if (focused) focused.focus({ preventScroll: true });
}

/** On a phone the panels lie under the table, so what they change may be off screen. */
export const revealFelt = () => $("felt").scrollIntoView({ block: "nearest" });
