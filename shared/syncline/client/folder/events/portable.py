"""File events on macOS and Windows, through watchfiles."""

import os
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from watchfiles._rust_notify import RustNotify

from syncline.client.folder.errands import ERRANDS
from syncline.client.folder.events.source import LONGEST_GATHERING_MS, PAUSE_MS, UNWATCHED, Listener, Trouble
from syncline.client.folder.scan import EVERYTHING
from syncline.model.paths import normal

# The library polls its own buffer, and hands changes over within two steps. Short steps cost CPU,
# so they lengthen once nobody is writing.
_RESTING_STEP_MS = 25
_BUSY_SECONDS = 30


class Portable:
    def __init__(self, root: Path, listener: Listener) -> None:
        self._root = root
        self._listener = listener
        self._stop = threading.Event()
        self._notify = self._begin()

    def run(self) -> None:
        while self._notify:
            # The library gives up for good on, say, a name that is not UTF-8.
            with self._notify, suppress(OSError, RuntimeError):
                self._relay(self._notify)
            if self._stop.wait(1):
                return
            self._notify = self._begin()
            self._listener({EVERYTHING})

    def stop(self) -> None:
        self._stop.set()

    def _begin(self) -> RustNotify | None:
        try:
            # The last flag would hide every failure to set up a watch, not only denied permissions.
            return RustNotify([str(self._root)], False, False, 0, True, False)
        except (OSError, RuntimeError, ValueError) as error:
            self._listener(Trouble(str(error), "Make every subfolder readable", lasts=True))
            return None

    def _relay(self, notify: RustNotify) -> None:
        last_change = time.monotonic()
        while not self._stop.is_set():
            step = PAUSE_MS if time.monotonic() - last_change < _BUSY_SECONDS else _RESTING_STEP_MS
            events = notify.watch(LONGEST_GATHERING_MS, step, 5000, self._stop)
            if isinstance(events, set) and (names := self._names(events)):
                last_change = time.monotonic()
                self._listener(names)

    def _inside(self, folder: Path) -> tuple[str, ...] | None:
        """A folder's parts below the root. macOS spells the root as the disk does, not as the user did."""
        depth = len(self._root.parts)
        top, root = (normal("/".join(path.parts[:depth])).casefold() for path in (folder, self._root))
        return folder.parts[depth:] if top == root else None

    def _names(self, events: set[tuple[int, str]]) -> set[str]:
        # The library follows symbolic links, and may report a folder's events under a link's name.
        resolve = cache(lambda folder: self._inside(Path(os.path.realpath(folder))))
        found = (os.path.split(real) for _, real in events)
        names = {"/".join((*parts, name)) for folder, name in found if (parts := resolve(folder)) is not None}
        if any(real == str(self._root) for _, real in events):
            names.add(EVERYTHING)
        return {name for name in names if name.partition("/")[0] not in UNWATCHED or name.startswith(ERRANDS)}
