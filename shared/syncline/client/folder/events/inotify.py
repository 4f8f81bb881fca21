"""File events on Linux. Unlike the portable source, it sleeps at rest and knows when events were dropped."""

import errno
import os
import posixpath
import select
import time
from contextlib import suppress
from pathlib import Path

from inotify_simple import Event, INotify, flags

from syncline.client.folder.errands import ERRANDS
from syncline.client.folder.events.source import LONGEST_GATHERING_MS, PAUSE_MS, UNWATCHED, Listener, Trouble
from syncline.client.folder.scan import EVERYTHING
from syncline.model.paths import MAX_DEPTH, ancestors

_ARRIVED = flags.CREATE | flags.MOVED_TO | flags.ATTRIB  # a new mode may make a folder readable
_CHANGED = _ARRIVED | flags.MODIFY | flags.MOVED_FROM | flags.DELETE | flags.DELETE_SELF | flags.MOVE_SELF
_MASK = _CHANGED | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK

_LIMITS = {
    errno.ENOSPC: Trouble("the watch limit is reached", "Raise fs.inotify.max_user_watches", lasts=True),
    errno.EMFILE: Trouble(
        "too many programs are watching", "Raise fs.inotify.max_user_instances", lasts=True
    ),
}
_OVERFLOW = Trouble("the system has dropped events", "Raise fs.inotify.max_queued_events", lasts=False)


class Inotify:
    def __init__(self, root: Path, listener: Listener) -> None:
        self._root = root
        self._listener = listener
        self._folders: dict[int, str] = {}  # by watch descriptor
        self._wake, self._waker = os.pipe()
        self._inotify: INotify | None = None
        try:
            self._inotify = INotify()
        except OSError as error:
            self._fail(error)
            return
        with suppress(OSError):
            (root / ERRANDS).mkdir()
        self._watch(self._inotify, [EVERYTHING, ERRANDS])

    def run(self) -> None:
        with open(self._wake, "rb") as wake:
            if self._inotify is None:
                return
            with self._inotify as inotify:
                while wake not in select.select([inotify, wake], [], [])[0]:
                    if names := self._take(inotify, _gather(inotify)):
                        self._listener(names)

    def stop(self) -> None:
        os.close(self._waker)

    def _take(self, inotify: INotify, events: list[Event]) -> set[str]:
        """The names that changed. New folders are watched first, so a scan of them misses nothing."""
        names, left, arrived = set(), set(), set()
        for descriptor, mask, _, name in events:
            if mask & flags.Q_OVERFLOW:
                self._listener(_OVERFLOW)
                names.add(EVERYTHING)
                arrived.add(EVERYTHING)
            elif mask & flags.IGNORED:
                self._folders.pop(descriptor, None)
            elif (folder := self._folders.get(descriptor)) is not None and name not in UNWATCHED:
                names.add(path := posixpath.join(folder, name) if name else folder)
                if mask & flags.ISDIR and mask & flags.MOVED_FROM:
                    left.add(path)
                elif mask & flags.ISDIR and mask & _ARRIVED:
                    arrived.add(path)
        if left:
            self._forget(inotify, left)
        self._watch(inotify, [path for path in arrived if arrived.isdisjoint(ancestors(path))])
        return names

    def _watch(self, inotify: INotify, folders: list[str]) -> None:
        """These and all below them."""
        while folders:
            folder = folders.pop()
            try:
                self._folders[inotify.add_watch(real := f"{self._root}/{folder}".rstrip("/"), _MASK)] = folder
                with os.scandir(real) as entries:
                    names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
            except OSError as error:
                # Otherwise the folder has gone or cannot be read, which a scan finds out too.
                if error.errno in (*_LIMITS, errno.ENOMEM):
                    self._fail(error)
                    return
                continue
            if folder.count("/") < MAX_DEPTH:
                folders += (posixpath.join(folder, name) for name in names if name not in UNWATCHED)

    def _forget(self, inotify: INotify, tops: set[str]) -> None:
        """A watch follows its folder, even out of ours."""
        for descriptor, folder in list(self._folders.items()):
            if folder in tops or not tops.isdisjoint(ancestors(folder)):
                del self._folders[descriptor]
                with suppress(OSError):  # it was deleted since
                    inotify.rm_watch(descriptor)

    def _fail(self, error: OSError) -> None:
        self._listener(_LIMITS.get(error.errno or 0) or Trouble(str(error), "Free some memory", lasts=True))


def _gather(inotify: INotify) -> list[Event]:
    events = []
    until = time.monotonic() + LONGEST_GATHERING_MS / 1000
    while time.monotonic() < until and (more := inotify.read(timeout=PAUSE_MS)):
        events += more
    return events
