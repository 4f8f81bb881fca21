"""Progress, for the commands that work on a whole project."""

import gc
import time
from collections.abc import Callable

from syncline.cli.terminal import Terminal

_PROGRESS_SECONDS = 5


def begin_long_work(terminal: Terminal) -> Callable[[str], None]:
    """Returns a function that shows a line of progress now and then."""
    gc.enable()
    shown = time.monotonic()

    def show(line: str) -> None:
        nonlocal shown
        if time.monotonic() - shown >= _PROGRESS_SECONDS:
            shown = time.monotonic()
            terminal.say(line)

    return show
