// One gesture makes one choice, and the card that looks chosen is the one that Enter plays.

const DOUBLE_TAP = { ms: 400, pixels: 40 };

function swallow(event) {
  if (event.target.closest("#stepper")) return; // A replay is meant to be stepped through quickly.
  event.preventDefault();
  event.stopPropagation();
}

/** By the second half of a gesture, another card, a dialog or a new game may lie under it. */
export function ignoreRepeats() {
  let lastTouch = null;
  let isSecondTap = false;
  // A browser counts the clicks of a mouse, but not every browser counts taps.
  addEventListener("pointerdown", (event) => {
    const touch = event.pointerType === "mouse" ? null : event;
    isSecondTap = Boolean(touch && lastTouch) &&
      touch.timeStamp - lastTouch.timeStamp < DOUBLE_TAP.ms &&
      Math.hypot(touch.screenX - lastTouch.screenX, touch.screenY - lastTouch.screenY) < DOUBLE_TAP.pixels;
    lastTouch = touch;
  }, { capture: true });
  addEventListener("click", (event) => {
    if (event.detail > 1 || (event.detail === 1 && isSecondTap)) swallow(event);
  }, { capture: true });
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") swallow(event);
  }, { capture: true });
}

/** The mouse chooses a card as the arrow keys do, by giving it the focus. */
export function chooseByHover() {
  let hovered = null;
  addEventListener("pointermove", ({ pointerType, target }) => {
    // A menu would close if it lost the focus.
    if (pointerType !== "mouse" || document.activeElement.matches("select")) return;
    const slot = target.closest(".slot.legal");
    if (slot) slot.focus({ preventScroll: true });
    else hovered?.blur();
    hovered = slot;
  });
}
