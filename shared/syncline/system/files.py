"""Writing files so that a crash leaves the old content or the new."""

import ctypes
import errno
import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

# A second write this soon after the first may leave the file's times as they were.
RACY_NANOSECONDS = 2 * 10**9

_libc = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None
_AT_CWD, _NO_REPLACE, _EXCHANGE = -100, 1, 2
_FLUSH_SINGLY_UP_TO = 32
_WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def write_whole(
    path: Path, content: bytes, *, durable: bool = True, mode: int = 0o600, scratch: Path | None = None
) -> None:
    """Replace a file atomically. A kill may leave a partial file beside it or, if given, in `scratch`."""
    made = [folder for folder in path.parents if not folder.exists()] if not path.parent.exists() else []
    for folder in {path.parent, scratch or path.parent}:
        folder.mkdir(parents=True, exist_ok=True)
    temporary = f"{scratch or path.parent}/.partial-{os.urandom(8).hex()}"
    try:
        write_new(temporary, content, mode)
        if durable:
            flush([temporary])
        os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise
    if durable:
        flush([str(changed.parent) for changed in (path, *made)])


def write_new(path: str, content: bytes, mode: int, *, mtime_ns: int = 0) -> os.stat_result:
    """By its handle, since a file object and more lookups would take as long again as a small write."""
    handle = os.open(path, _WRITE_FLAGS, mode)
    try:
        while content:
            content = content[os.write(handle, content) :]
        if mtime_ns:
            os.utime(handle if os.utime in os.supports_fd else path, ns=(mtime_ns, mtime_ns))
        return os.fstat(handle)
    finally:
        os.close(handle)


def flush(paths: Collection[str], *, missing_ok: bool = False) -> None:
    """Put files' content, or folders' entries, on the disk. All are on one file system."""
    for path in paths:
        if sys.platform == "win32" and os.path.isdir(path):
            continue  # Windows cannot open a folder
        try:
            handle = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
        except (FileNotFoundError, NotADirectoryError):
            if missing_ok:
                continue
            raise
        try:
            # One flush of the whole file system is several times faster than thousands of small ones.
            if _libc and len(paths) > _FLUSH_SINGLY_UP_TO and _libc.syncfs(handle) == 0:
                return
            os.fsync(handle)
            if sys.platform == "darwin":
                import fcntl

                # There fsync stops at the drive's cache. Network shares refuse to go further.
                try:
                    fcntl.fcntl(handle, fcntl.F_FULLFSYNC)
                except OSError as error:
                    if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                        raise
        finally:
            os.close(handle)


def move_to_new(source: str, target: str) -> None:
    """Rename, or raise FileExistsError."""
    if not _rename_with(_NO_REPLACE, source, target):
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        os.rename(source, target)


def swap_in(source: str, target: str, aside: str) -> None:
    """Put `source` at `target`, and the displaced file at `aside` if the system can keep it.

    The displaced file is never anywhere else. If this fails, `aside` may hold either file.
    """
    os.rename(source, aside)
    if _rename_with(_EXCHANGE, aside, target):
        return
    os.rename(aside, source)
    try:
        os.link(target, aside)
    except FileNotFoundError:
        raise
    except OSError:
        pass  # FAT has no links
    try:
        os.replace(source, target)
    except OSError:
        # Windows refuses while a program has the file open. Its saves must not look like lost ones.
        with suppress(OSError):
            if os.path.samefile(aside, target):
                os.unlink(aside)
        raise


def _rename_with(flag: int, source: str, target: str) -> bool:
    """Linux's renameat2. False where the system or the file system lacks it."""
    if _libc is None or not hasattr(_libc, "renameat2"):
        return False
    if _libc.renameat2(_AT_CWD, os.fsencode(source), _AT_CWD, os.fsencode(target), flag) == 0:
        return True
    code = ctypes.get_errno()
    if code in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP):
        return False
    raise OSError(code, os.strerror(code), target)
