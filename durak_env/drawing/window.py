"""The window of the `human` mode. A process has one, so environments hold no handle to it."""

import os
import sys
from typing import Any

from durak_env.drawing import to_image
from durak_env.game.public import PublicState

_UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")


class Window:
    """Opens on first use, if there is a display and the [render] extra."""

    def __init__(self) -> None:
        self._pygame: Any = None
        self._tried = False

    def show(self, table: PublicState, fps: float) -> bool:
        """Draw the table, at most `fps` times a second. False if there is no window to draw in."""
        if not self._tried:
            self._tried, self._pygame = True, _start_pygame()
            self._clock = self._pygame and self._pygame.time.Clock()
        pygame = self._pygame
        if pygame is None:
            return False
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()
            self._tried = True  # The user has had enough; don't open it again.
            return False
        image = to_image(table)
        screen = pygame.display.get_surface() or pygame.display.set_mode(image.size)
        screen.blit(pygame.image.frombytes(image.tobytes(), image.size, "RGB"), (0, 0))
        pygame.display.flip()
        self._clock.tick(fps)
        return True

    def close(self) -> None:
        if self._pygame is not None:
            self._pygame.display.quit()
        self._pygame, self._tried = None, False


def _start_pygame() -> Any:
    # Without any of these, SDL complains on standard error before it gives up.
    if sys.platform == "linux" and not any(
        map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))
    ):
        return None
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        import PIL.Image  # noqa: F401
        import pygame
    except ImportError:
        return None
    try:
        pygame.display.init()
    except pygame.error:
        return None
    if pygame.display.get_driver() in _UNSEEN_DRIVERS:
        pygame.display.quit()
        return None
    pygame.display.set_caption("Durak")
    return pygame


WINDOW = Window()
