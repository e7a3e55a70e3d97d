// The page shows what its address names, #game=KEY or #review=KEY, so a reload keeps it.

import { get, post, upload } from "./api.js";
import { loadDeck } from "./cards.js";
import { setUpNewGame, setUpOpening, setUpWhich } from "./dialogs.js";
import { $, isForTable, letterOf } from "./dom.js";
import { Play } from "./play.js";
import { Review } from "./review.js";
import { setUpSettings, settings } from "./settings.js";

const offer = await get("offer");
let screen = null;

const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const look = (game) => get(`games/${encodeURIComponent(game)}`);

async function follow() {
  const address = location.hash;
  const { game, review, seat = "", at = 0 } = place();
  screen?.close();
  screen = null;
  if (!game && !review) return $("new").click();
  try {
    const state = await (review ? Review.fetch(encodeURIComponent(review), at, seat) : look(game));
    const played = review ? game && (await look(game).catch(() => null)) : state;
    if (address !== location.hash) return;
    if (played) propose(played.setup);
    for (const id of ["stepper", "review-tools"]) $(id).hidden = !review;
    for (const id of ["actions", "play-tools"]) $(id).hidden = Boolean(review);
    Object.assign($("leave"), { hidden: !played, href: `#game=${game}` });
    screen = review ? new Review(state, seat, offer.adviser) : new Play(state, offer.adviser);
    scrollTo(0, 0);
  } catch (error) {
    $("new").click();
    $("new-dialog").querySelector(".error").textContent = error.message;
  }
}

const propose = setUpNewGame(offer, async (setup) => {
  const { game, review } = place();
  const { key } = await post("games", { ...setup, replaces: game ?? review ?? "" });
  location.hash = `game=${key}`;
});

setUpOpening(offer, async (file, number) => {
  const { game, review = "" } = place();
  const { key } = await upload(`reviews?${new URLSearchParams({ game: number, replaces: review })}`, file);
  location.hash = `review=${key}${game ? `&game=${game}` : ""}`;
});

setUpWhich();
setUpSettings(offer.pace, async () => {
  await loadDeck(settings.fourColours);
  screen?.redraw();
});
await loadDeck(settings.fourColours);
$("adviser").textContent = `Adviser: ${offer.adviser}`;

addEventListener("hashchange", follow);
addEventListener("resize", () => screen?.redraw());
addEventListener("click", ({ target }) => target.closest("[data-close]")?.closest("dialog").close());
// By a double click's second half, another card may have slid under the pointer.
$("felt").addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".slot, [data-move]")) event.stopPropagation();
}, { capture: true });
addEventListener("keydown", (event) => {
  if (!isForTable(event)) return;
  if (letterOf(event) !== "n") return screen?.press(event);
  event.preventDefault();
  $("new").click();
});
follow();
