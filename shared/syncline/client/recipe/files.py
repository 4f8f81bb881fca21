"""Files of a checkout: where each really is, and how many are replaced at once."""

import os
import re
import stat
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

from syncline.model.errors import SynclineError
from syncline.model.paths import normal, path_fault
from syncline.system.files import RACY_NANOSECONDS, flush, write_new

_FINE_NANOSECONDS = 10**8  # many ticks of any file system that keeps fractions of a second
_STARTED = time.time_ns()  # before any file was looked at
_STAGED = re.compile(r"\.partial-[0-9a-f]{16}-[0-9]+")


class Stamp(Struct, frozen=True, array_like=True, gc=False):
    """It changes when the file does."""

    size: int
    inode: int
    modified: int
    changed: int

    @property
    def is_racy(self) -> bool:
        latest = max(self.modified, self.changed)
        return latest > _STARTED - (_FINE_NANOSECONDS if latest % 10**9 else RACY_NANOSECONDS)


class File(Struct, gc=False):
    path: str  # from the recipe's folder, as this disk spells it
    real: str
    stamp: Stamp | None  # None if it does not exist

    def read(self) -> bytes:
        with open(self.real, "rb", buffering=0) as file:
            return file.read()

    def read_if_there(self) -> bytes | None:
        try:
            return self.read()
        except (FileNotFoundError, NotADirectoryError):
            return None


class Root:
    """The recipe's folder. No path, and no link, leads out of it."""

    def __init__(self, path: Path) -> None:
        self.prefix = os.path.join(path, "")
        self._real_folder = cache(lambda it: os.path.join(os.path.realpath(os.path.join(path, it)), ""))

    def file(self, path: str) -> File:
        cut = path.rfind("/") + 1
        status = _status(real := self._real_folder(path[:cut]) + path[cut:])
        if status and not stat.S_ISREG(status.st_mode):
            status = _status(real := os.path.realpath(real))
        if not real.startswith(self.prefix):
            raise SynclineError(f"{path} cannot be used: it is outside the project.")
        if fault := path_fault(normal(real[len(self.prefix) :].replace(os.sep, "/"))):
            raise SynclineError(f"{path} cannot be used: {fault}.")
        if status is None:
            return File(path, real, None)
        return File(path, real, Stamp(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns))


def _status(real: str) -> os.stat_result | None:
    try:
        return os.lstat(real)
    except (FileNotFoundError, NotADirectoryError):
        return None


class Replacement(Struct):
    file: File
    old: bytes | None
    new: bytes
    failure: str = ""


def replace_all(replacements: list[Replacement]) -> None:
    """Each atomically, and only if it still is `old`. They share their flushes, which take the most time."""
    staged: dict[str, Replacement] = {}
    made: list[str] = []
    try:
        for folder in {os.path.dirname(it.file.real) for it in replacements}:
            made += [str(it) for it in (Path(folder), *Path(folder).parents) if not os.path.lexists(it)]
            with suppress(OSError):  # each of its files then fails, and says why
                os.makedirs(folder, exist_ok=True)
                for name in filter(_STAGED.fullmatch, os.listdir(folder)):  # from a pull that was killed
                    os.unlink(os.path.join(folder, name))
        mark = f".partial-{os.urandom(8).hex()}"
        for number, it in enumerate(replacements):
            staged[temporary := f"{it.file.real.rpartition(os.sep)[0]}{os.sep}{mark}-{number}"] = it
            _attempt(_stage, it, temporary)
        _flush([temporary for temporary, it in staged.items() if not it.failure])
        for temporary, it in list(staged.items()):
            if not it.failure and _attempt(_swap, it, temporary):
                del staged[temporary]
    finally:
        for temporary in staged:
            with suppress(OSError):
                os.unlink(temporary)
    changed = [*made, *(it.file.real for it in replacements if not it.failure)]
    _flush([os.path.join(it, "") for it in set(map(os.path.dirname, changed)) if os.path.isdir(it)])


def _attempt(step: Callable[[Replacement, str], None], replacement: Replacement, temporary: str) -> bool:
    try:
        step(replacement, temporary)
    except (OSError, SynclineError) as error:
        replacement.failure = str(getattr(error, "strerror", error))
    return not replacement.failure


def _stage(replacement: Replacement, temporary: str) -> None:
    mode = 0o666 if replacement.old is None else stat.S_IMODE(os.stat(replacement.file.real).st_mode)
    write_new(temporary, replacement.new, mode)


def _swap(replacement: Replacement, temporary: str) -> None:
    if replacement.file.read_if_there() != replacement.old:
        raise SynclineError("it was saved during the pull")
    os.replace(temporary, replacement.file.real)


def _flush(paths: list[str]) -> None:
    """A folder's path ends in a separator."""
    device_of = cache(lambda folder: os.stat(folder).st_dev)
    by_device = defaultdict(list)
    for path in paths:
        by_device[device_of(path.rpartition(os.sep)[0] + os.sep)].append(path)
    for group in by_device.values():
        flush(group)
