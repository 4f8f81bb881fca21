"""Hears from the operating system which names in a folder have changed. Only ever a hint."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from syncline.client.folder.events.source import Listener, Source


def _source(root: Path, listener: Listener) -> Source:
    if sys.platform == "linux":
        from syncline.client.folder.events.inotify import Inotify

        return Inotify(root, listener)
    from syncline.client.folder.events.portable import Portable

    return Portable(root, listener)


@contextmanager
def file_events(root: Path, listener: Listener) -> Iterator[None]:
    """Tells `listener` of every change from now on, from another thread."""
    source = _source(root, listener)
    thread = threading.Thread(target=source.run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        source.stop()
        thread.join()
