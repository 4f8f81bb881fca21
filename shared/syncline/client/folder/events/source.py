"""What each system's source of file events provides."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from syncline.client.folder.rules import STATE_FOLDER

# Events are gathered until there is a pause, so that the writes of one save are one change.
PAUSE_MS = 2
LONGEST_GATHERING_MS = 20

UNWATCHED = (STATE_FOLDER, ".git")


class Trouble(NamedTuple):
    cause: str
    remedy: str
    lasts: bool  # changes go unreported from now on


Listener = Callable[[set[str] | Trouble], None]


class Source(Protocol):
    """It watches from the moment it is made."""

    def run(self) -> None:
        """Report, until `stop`."""

    def stop(self) -> None: ...
