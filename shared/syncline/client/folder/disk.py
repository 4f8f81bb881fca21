"""The folder on disk, addressed by project paths.

A project path is NFC and case-sensitive. A disk may be neither, so a name is never trusted to mean
the file that opening it would give.
"""

import errno
import os
import stat
import sys
import time
from pathlib import Path

from syncline.client.folder.plan import LocalFile
from syncline.client.folder.rules import STATE_FOLDER
from syncline.model.changes import LATEST_TIME
from syncline.model.hashes import content_hash
from syncline.model.paths import ancestors, normal
from syncline.system.files import RACY_NANOSECONDS

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT
_READ_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


def stamp_of(status: os.stat_result) -> str:
    changed = 0 if sys.platform == "win32" else status.st_ctime_ns  # there it may be the time of creation
    return f"{status.st_size} {status.st_mtime_ns} {changed} {status.st_ino}"


def is_link(status: os.stat_result) -> bool:
    """Windows' junctions lead elsewhere too, though they have the mode of a folder."""
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def is_plain_folder(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) and not is_link(status)


def local_file(hash: str, status: os.stat_result) -> LocalFile:
    is_racy = abs(time.time_ns() - status.st_mtime_ns) < RACY_NANOSECONDS
    mtime = min(max(status.st_mtime_ns // 10**6, 0), LATEST_TIME)
    return LocalFile(hash, mtime, None if is_racy else stamp_of(status))


def read_file(real: str) -> tuple[bytes, LocalFile]:
    handle = os.open(real, _READ_FLAGS)
    try:
        status = os.fstat(handle)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        # Not a file object, which takes three times the system calls.
        content = os.read(handle, status.st_size + 1)
        if len(content) != status.st_size:
            content += open(handle, "rb", buffering=0, closefd=False).read()  # noqa: SIM115
    finally:
        os.close(handle)
    # The status is from before the read, so a write during it shows up as a later change.
    return content, local_file(content_hash(content), status)


class Disk:
    def __init__(self, root: Path) -> None:
        self.root = str(root)
        self.is_case_blind = (root / STATE_FOLDER.upper()).exists()
        self.has_windows_names = sys.platform == "win32"
        self._spellings: dict[str, str] = {}  # the disk's name for each path whose last part is not NFC

    def real(self, path: str) -> str:
        if not self._spellings:
            return f"{self.root}/{path}"
        parts = (self._spellings.get(part) or part.rpartition("/")[2] for part in (path, *ancestors(path)))
        return "/".join([self.root, *reversed(list(parts))])

    def list(self, folder: str) -> tuple[dict[str, os.DirEntry[str]], set[str]]:
        """A folder's entries by path, and the names that lost their path to a twin in NFC."""
        prefix = folder and folder + "/"
        with os.scandir(self.real(folder)) as listing:
            entries = {prefix + entry.name: entry for entry in listing}
        twins: set[str] = set()
        if not self._spellings and "".join(entries).isascii():
            return entries, twins
        for spelled in sorted(path for path in entries if path != normal(path)):
            entry = entries.pop(spelled)
            if (path := normal(spelled)) in entries:
                twins.add(spelled)
            else:
                entries[path] = entry
        for path in self._spellings.keys() & entries.keys():
            del self._spellings[path]
        self._spellings |= {p: e.name for p, e in entries.items() if p[len(prefix) :] != e.name}
        return entries, twins

    def scope_for(self, changed: str) -> str:
        """What to scan when something changed at this name: itself, or a folder whose listing decides."""
        scope = changed
        for part in (changed, *ancestors(changed)):
            name = part.rpartition("/")[2]
            if name != normal(name) or normal(part) in self._spellings:
                scope = part.rpartition("/")[0]
        return scope

    def status(self, path: str) -> os.stat_result | None:
        """None if nothing has exactly this name."""
        try:
            found = os.lstat(self.real(path))
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL):
                return None
            raise
        return None if self.is_case_blind and self.twin_of(path) else found

    def twin_of(self, path: str) -> str | None:
        """On a case-blind disk: another spelling that already holds this name."""
        folder, _, name = path.rpartition("/")
        names = [normal(listed) for listed in os.listdir(self.real(folder))]
        if name in names:
            return None
        return next((listed for listed in names if listed.casefold() == name.casefold()), None)
