"""Writes the server's changes into the folder without overwriting anyone's save.

Content is staged and flushed first, so a crash leaves each file whole. A file is replaced only if
it still holds what the plan saw. A program can still write between that check and the swap, or
through a handle that it opened earlier. So the displaced file is kept for a moment and checked
again, and if it has changed it goes back into the folder as a conflict copy.
"""

import errno
import itertools
import os
import re
import secrets
import shutil
import stat
from collections import deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

from msgspec import Struct
from msgspec.structs import replace

from syncline.client.folder.disk import Disk, is_plain_folder, local_file, read_file
from syncline.client.folder.nursery import NewFolder, Nursery
from syncline.client.folder.plan import LocalFile
from syncline.client.folder.rules import LITTER, STATE_FOLDER
from syncline.model.paths import ancestors, conflict_names, file_type
from syncline.system.files import flush, move_to_new, swap_in, write_new

_WATCH_DISPLACED_SECONDS = 2.0
_SHELF_FILES, _SHELVES = 64, 256
_ILLEGAL_ON_WINDOWS = re.compile(
    r'[<>:"|?*]|[. ](/|\Z)|(\A|/)(?i:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|/|\Z)'
)


class Staged(Struct, gc=False):
    real: str
    hash: str
    status: os.stat_result


class _Displaced(NamedTuple):
    due: float
    real: str
    path: str
    hashes: tuple[str, ...]  # the beginnings of those that mean that nobody has saved


class Applier:
    """Each method raises OSError if it could not do its part, and has then changed no file."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._scratch = f"{disk.root}/{STATE_FOLDER}/scratch"
        shutil.rmtree(self._scratch, ignore_errors=True)
        os.makedirs(self._scratch, mode=0o700, exist_ok=True)
        self._numbers = itertools.count()
        self._shelves: set[str] = set()
        self._nursery = Nursery(disk, self._scratch_name)
        self._kept = f"{disk.root}/{STATE_FOLDER}/displaced"
        os.makedirs(self._kept, mode=0o700, exist_ok=True)
        # A name is two hashes, a random part and a path, so that a later run can finish the check.
        self._displaced = deque(
            _Displaced(0, f"{self._kept}/{name}", unquote(name[33:]), (name[:12], name[12:24]))
            for name in os.listdir(self._kept)
        )
        self._checked_folders: set[str] = set()
        self._touched_folders: set[str] = set()

    def stage(self, path: str, expected: str | None, content: bytes, hash: str, mtime: int) -> Staged:
        real = (expected is None and self._nursery.name_for(path)) or self._scratch_name()
        try:
            return Staged(real, hash, write_new(real, content, 0o666, mtime_ns=mtime * 10**6))
        except OSError:
            self.discard(real)
            raise

    def discard(self, real: str) -> None:
        with suppress(OSError):
            os.unlink(real)

    def unstage(self, left_over: Iterable[Staged]) -> None:
        """Call it after each round of staging and placing."""
        for staged in left_over:
            self.discard(staged.real)
        self._nursery.clear()

    def remove(self, path: str, expected: str, now: float) -> None:
        self._check_folders(path)
        real = self._verified(path, expected)
        os.rename(real, self._aside(path, expected, expected, now))
        with suppress(OSError):  # the first folder that is not empty ends it
            for folder in ancestors(path):
                os.rmdir(self._disk.real(folder))
                self._checked_folders.discard(folder)

    def place(self, path: str, staged: Staged, expected: str | None, now: float) -> LocalFile:
        if self._disk.has_windows_names and _ILLEGAL_ON_WINDOWS.search(path):
            raise OSError(errno.EINVAL, "Windows does not allow this name")
        if expected is None and (folder := self._nursery.holding(path)) and self._move_in_whole(folder):
            return local_file(staged.hash, staged.status)
        self._check_folders(path)
        if expected is None:
            real = self._move_in(staged.real, path)
        else:
            real = self._verified(path, expected)
            with suppress(OSError):  # some file systems have no modes
                os.chmod(staged.real, stat.S_IMODE(os.stat(real).st_mode))
            swap_in(staged.real, real, self._aside(path, expected, staged.hash, now))
        with suppress(OSError):
            # Renaming changed its stamp. Take the new one only if nobody has saved in the meantime.
            status = os.lstat(real)
            if _identity(status) == _identity(staged.status):
                return local_file(staged.hash, status)
        return replace(local_file(staged.hash, staged.status), stamp=None)

    def finish(self, left_over: Iterable[str] = ()) -> None:
        """Flush the renames. Only then may the state say that they happened.

        `left_over` are paths that a run may have changed just before it was killed.
        """
        self._touched_folders.update(folder for path in left_over for folder in (*ancestors(path), ""))
        touched, self._touched_folders, self._checked_folders = self._touched_folders, set(), set()
        flush([self._disk.real(folder) for folder in touched], missing_ok=True)

    def next_check(self) -> float | None:
        return self._displaced[0].due if self._displaced else None

    def check_displaced(self, now: float, device: str, date: str, *, early: bool) -> list[str]:
        """Return the copies made of displaced files that changed. Drop the others once they are due."""
        copies, spent = [], []
        waiting = list(itertools.takewhile(lambda it: early or it.due <= now, self._displaced))
        for due, real, path, hashes in waiting:
            if os.path.lexists(real) and not (
                os.path.isfile(real) and read_file(real)[1].hash.startswith(hashes)
            ):
                copy = next(n for n in conflict_names(path, device, date) if not self._disk.status(n))
                self._check_folders(copy)
                self._move_in(real, copy)
                self.finish()
                copies.append(copy)
            if due <= now:
                spent.append(real)
                self._displaced.popleft()
        if spent:  # a disk that trims makes each delete wait, and can take several at once
            with ThreadPoolExecutor(4) as pool:
                pool.map(self.discard, spent)
        return copies

    def _scratch_name(self) -> str:
        """In one of many small folders, where a file is made and moved sooner than in a large one."""
        number = next(self._numbers)
        if (shelf := f"{self._scratch}/{number // _SHELF_FILES % _SHELVES}") not in self._shelves:
            os.mkdir(shelf)
            self._shelves.add(shelf)
        return f"{shelf}/{number}"

    def _aside(self, path: str, old: str, new: str, now: float) -> str:
        """A place for the file that is about to be displaced."""
        label = quote(path, safe="")
        label = label if len(label) <= 200 else "recovered." + quote(file_type(path))[:20]
        kept = f"{self._kept}/{old[:12]}{new[:12]}{secrets.token_hex(4)}-{label}"
        self._displaced.append(_Displaced(now + _WATCH_DISPLACED_SECONDS, kept, path, (old[:12], new[:12])))
        return kept

    def _verified(self, path: str, expected: str) -> str:
        real = self._disk.real(path)
        if read_file(real)[1].hash != expected:
            raise OSError(errno.EAGAIN, "it was just saved here")
        return real

    def _move_in_whole(self, folder: NewFolder) -> bool:
        """False if something has taken its name. Its files are then placed one by one."""
        if folder.has_moved is None:
            folder.has_moved = False
            with suppress(OSError):
                self._check_folders(folder.path)
                move_to_new(folder.real, self._disk.real(folder.path))
                folder.has_moved = True
                self._touched_folders.update(folder.folders)
        return folder.has_moved

    def _move_in(self, source: str, path: str) -> str:
        self._refuse_twin(path)
        real = self._disk.real(path)
        try:
            move_to_new(source, real)
        except FileExistsError:
            if not is_plain_folder(os.lstat(real)):
                raise
            _remove_empty(real)
            move_to_new(source, real)
        return real

    def _check_folders(self, path: str) -> None:
        """Make the folders above a path, and see that none is a link that leads elsewhere."""
        folder = path.rpartition("/")[0]
        self._touched_folders.add(folder)
        if not folder or folder in self._checked_folders:
            return
        self._check_folders(folder)
        self._refuse_twin(folder)
        real = self._disk.real(folder)
        with suppress(FileExistsError):
            os.mkdir(real)
        if not is_plain_folder(os.lstat(real)):
            raise OSError(errno.ENOTDIR, f"{folder} is a file or a symbolic link here")
        self._checked_folders.add(folder)

    def _refuse_twin(self, path: str) -> None:
        if (
            self._disk.is_case_blind
            and os.path.lexists(self._disk.real(path))
            and (twin := self._disk.twin_of(path))
        ):
            with suppress(OSError):  # what is left of a folder whose name changed its case
                if is_plain_folder(os.lstat(real := self._disk.real(path))):
                    self._checked_folders.clear()
                    _remove_empty(real)
                    return
            raise OSError(errno.EINVAL, f"this disk cannot tell it from {twin}")


def _remove_empty(folder: str) -> None:
    """Remove a folder that holds only litter and folders like itself, or raise OSError."""
    entries = {name: os.lstat(f"{folder}/{name}") for name in os.listdir(folder)}
    if not all(name in LITTER or is_plain_folder(status) for name, status in entries.items()):
        raise OSError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY))
    for name, status in entries.items():
        (_remove_empty if is_plain_folder(status) else os.unlink)(f"{folder}/{name}")
    os.rmdir(folder)


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ino
