// The page shows what its address names, #game=KEY or #review=KEY, so a reload keeps it.

import { get, post, upload } from "./api.js";
import { loadDeck } from "./cards.js";
import { closeDialogs, setUpOpening, setUpWhich } from "./dialogs.js";
import { $, isForTable, letterOf } from "./dom.js";
import { fitFelt } from "./fitting.js";
import { chooseByHover, ignoreRepeats } from "./gestures.js";
import { showHelp } from "./help.js";
import { setUpNewGame } from "./newgame.js";
import { PlayScreen } from "./play.js";
import { ReviewScreen } from "./review.js";
import { remember, setUpSettings, settings } from "./settings.js";

const offer = await get("offer");
let screen = null;
let waiting = null; // beside a review, the game to go back to
let visits = 0;

const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const look = (game) => get(`games/${encodeURIComponent(game)}`);

/** Show the parts of the page that belong to the screen "empty", "play" or "review". */
function reveal(name) {
  for (const part of document.querySelectorAll("[data-screens]")) part.hidden = !part.dataset.screens.includes(name);
  [document.body.className, $("main").inert] = [name, false];
  scrollTo(0, 0);
}

function showEmpty(why) {
  $("why-empty").textContent = why;
  reveal("empty");
}

async function follow() {
  const visit = ++visits;
  const { game, review, seat = "", at = 0 } = place();
  screen?.close();
  [screen, waiting, $("main").inert] = [null, null, true];
  closeDialogs();
  if (!game && !review) {
    showEmpty("No game is open.");
    return $("new").click();
  }
  try {
    const state = await (review ? ReviewScreen.fetch(encodeURIComponent(review), at, seat) : look(game));
    const beside = review && game ? await look(game).catch(() => null) : null;
    if (visit !== visits) return;
    waiting = beside;
    Object.assign($("leave"), { hidden: !waiting, href: `#game=${game}` });
    reveal(review ? "review" : "play");
    screen = review
      ? new ReviewScreen(state, seat, offer.adviser, (key) => goTo({ review: key, game }, true))
      : new PlayScreen(state, offer.adviser, introduce(state));
  } catch (error) {
    if (visit === visits) showEmpty(error.message);
  }
}

async function introduce(state) {
  if (settings.introduced) return;
  await showHelp(state);
  remember("introduced", true);
}

/** What the server has `replaced` leaves the browser's history too, or Back would lead to it. */
function goTo(keys, replaced) {
  const address = `#${new URLSearchParams(Object.entries(keys).filter(([, key]) => key))}`;
  if (replaced) location.replace(address);
  else location.assign(address);
}

/** Returns whether the key means something at the table. */
function press(event) {
  if (letterOf(event) !== "n") return screen?.press(event);
  if (!event.repeat) $("new").click();
  return true;
}

setUpNewGame(offer, () => (screen instanceof PlayScreen ? screen.state : waiting), async (setup) => {
  const { game, review } = place();
  const replaces = game ?? review ?? "";
  goTo({ game: (await post("games", { ...setup, replaces })).key }, replaces);
});

setUpOpening(offer, async (file, number) => {
  const { game, review: replaces = "" } = place();
  const { key } = await upload(`reviews?${new URLSearchParams({ game: number, name: file.name, replaces })}`, file);
  goTo({ review: key, game }, replaces);
});

setUpWhich();
setUpSettings(offer.pace, async () => {
  await loadDeck(settings.fourColours);
  screen?.redraw();
});
await loadDeck(settings.fourColours);
$("adviser").textContent = `Adviser: ${offer.adviser}`;
$("believe").hidden = $("believe").disabled = !offer.has_beliefs;
$("help").onclick = () => showHelp(screen?.state ?? offer);

ignoreRepeats();
chooseByHover();
addEventListener("hashchange", follow);
addEventListener("resize", () => screen && fitFelt());
addEventListener("click", ({ target }) => {
  target.closest("[data-close]")?.closest("dialog").close();
  $(target.dataset.opens)?.click();
});
addEventListener("keydown", (event) => {
  if (!isForTable(event) || !press(event)) return;
  // A menu keeps only the keys that the table has no use for.
  event.preventDefault();
  event.target.closest("select")?.blur();
});
follow();
