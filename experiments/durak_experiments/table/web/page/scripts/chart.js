// Each seat's chances through a game.

import { $, fill, html, percent, svg } from "./dom.js";
import { revealFelt } from "./fitting.js";

const COLOURS = ["#f0bf4c", "#6cb8f5", "#f0846a", "#63d6a4", "#d99be0", "#e8e4d8", "#b5c94a", "#9a92ff"];
const [WIDTH, HEIGHT, LEFT, MARGIN, AXIS] = [284, 140, 36, 10, 10];
const TICK_STEPS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000];
const MAX_TICKS = 6;

const across = (at, moves) => LEFT + ((WIDTH - LEFT - MARGIN) * at) / Math.max(moves, 1);
const down = (chance) => MARGIN + (HEIGHT - 2 * MARGIN) * (1 - chance);

function coloured(element, seat) {
  element.style.color = COLOURS[seat];
  return element;
}

/** The chart, a slider and a legend. `onMove` is given the number of moves that was chosen. */
export function drawChart({ curves: chances, moves }, names, onMove) {
  const choose = (event) => {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    const x = ((event.clientX - left) * WIDTH) / width;
    onMove(Math.round((moves * (x - LEFT)) / (WIDTH - LEFT - MARGIN)));
    revealFelt();
  };
  const grid = [0, 0.5, 1].map((chance) => [
    svg("line", { x1: LEFT, x2: WIDTH - MARGIN, y1: down(chance), y2: down(chance) }),
    svg("text", { x: LEFT - 4, y: down(chance) + 3, "text-anchor": "end" }, percent(chance)),
  ]);
  const step = TICK_STEPS.find((size) => moves / size <= MAX_TICKS);
  const ticks = Array.from({ length: Math.floor(moves / step) + 1 }, (_, i) =>
    svg("text", { class: "tick", x: across(i * step, moves), y: HEIGHT + AXIS / 2 }, i ? String(i * step) : "move 0"));
  const curves = chances.map((points, seat) => {
    const places = points.map((point) => [across(point.moves, moves), down(point.chance)]);
    return coloured(svg("g", { class: "curve" },
      svg("title", {}, names[seat]),
      svg("polyline", { points: places.join(" ") }),
      places.map(([x, y], i) => points[i].proved && svg("rect", { x: x - 2.5, y: y - 2.5, width: 5, height: 5 })),
    ), seat);
  });
  const label = "Each seat's chance through the game";
  return [
    svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT + AXIS}`, role: "img", "aria-label": label, onclick: choose },
      grid, ticks, curves, svg("g", { id: "drops" }), svg("line", { id: "now", class: "now", y1: 0, y2: down(0) })),
    html("input", {
      id: "slider", type: "range", max: moves, "aria-label": "Moves made",
      oninput: (event) => onMove(Number(event.target.value)),
      onchange: revealFelt,
    }),
    html("p", { class: "legend" }, names.map((name, seat) => coloured(html("b", {}, name), seat))),
  ];
}

/** Bring out the curve of `seat`, unless that is null, and the drops of the `listed` verdicts. */
export function markDrops(seat, listed, moves) {
  for (const [i, curve] of document.querySelectorAll(".curve").entries()) {
    curve.classList.toggle("faint", seat !== null && i !== seat);
  }
  fill($("drops"), listed.map(({ number, seat: mover, best, played }) => coloured(svg("line", {
    x1: across(number - 1, moves), y1: down(best.chance), x2: across(number, moves), y2: down(played.chance),
  }), mover)));
}

export function markChart(at) {
  const slider = $("slider");
  if (!slider) return;
  slider.value = at;
  for (const end of ["x1", "x2"]) $("now").setAttribute(end, across(at, Number(slider.max)));
}
