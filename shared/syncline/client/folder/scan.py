"""The local tree: what the folder holds, and what cannot be known or sent."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from syncline.client.folder.disk import Disk, is_link, is_plain_folder, read_file, stamp_of
from syncline.client.folder.plan import UNKNOWN, LocalFile, Tracked, Unknown
from syncline.client.folder.problems import Problem, problem_of
from syncline.client.folder.rules import IgnoreRules
from syncline.model.paths import Allowlist, ancestors, path_fault
from syncline.wire.project import ProjectInfo

EVERYTHING = ""  # the scope of the whole folder

_MANY_SCOPES = 2000  # past this, one walk is quicker


class Scanned(NamedTuple):
    changed: set[str] | None  # None if any path may have changed
    new_folders: set[str]


class LocalTree:
    def __init__(
        self,
        disk: Disk,
        project: ProjectInfo,
        tracked: Mapping[str, Tracked],
        on_new: Callable[[str, bytes], None] = lambda *_: None,
    ) -> None:
        """`on_new` gets the hash and content of each changed file that a scan reads."""
        self._disk = disk
        self.rules = IgnoreRules(())
        self._folders: set[str] = set()
        self.adopt(project)
        self.files = {path: LocalFile(t.base, t.mtime, t.stamp) for path, t in tracked.items() if t.base}
        self.problems: dict[str, Problem] = {}
        self._tracked = tracked
        self._on_new = on_new

    def adopt(self, project: ProjectInfo) -> None:
        self._allowlist = Allowlist(project.allowlist)
        self._max_bytes = project.max_file_bytes

    def observe(self, path: str) -> LocalFile | Unknown | None:
        if found := self.files.get(path):
            return found
        if path in self.problems or self.fault(path) or self.ignores(path):
            return UNKNOWN
        if self.problems:
            for folder in (*ancestors(path), EVERYTHING):
                if (problem := self.problems.get(folder)) and problem.hides_contents:
                    return UNKNOWN
        return None

    def hash_at(self, path: str) -> str | None:
        return self.files[path].hash if path in self.files else None

    def fault(self, path: str) -> str | None:
        return self._allowlist.fault(path)

    def ignores(self, path: str) -> bool:
        return self.rules.ignores(path)

    def read(self, path: str) -> bytes | None:
        """A file's content as it is now, which `files` then describes. None if it needs a new scan."""
        try:
            content, found = read_file(self._disk.real(path))
        except OSError:
            self.files[path] = replace(self.files[path], stamp=None)
            return None
        if len(content) > self._max_bytes:
            return None
        self.files[path] = found
        return content

    def record(self, path: str, file: LocalFile | None) -> None:
        """Note a write or a removal of our own."""
        if file is None:
            self.files.pop(path, None)
            return
        self.files[path] = file
        if path.rpartition("/")[0] not in self._folders:
            self._folders.update(ancestors(path))

    def scan(self, names: Iterable[str]) -> Scanned:
        """Look again at these files or folders."""
        scopes = {self._disk.scope_for(name) for name in names}
        if EVERYTHING in scopes or len(scopes) > _MANY_SCOPES:
            old, old_folders = self.files, self._folders
            self.files, self.problems, self._folders = {}, {}, set()
            self._walk(EVERYTHING, old, set())
            return Scanned(None, self._folders - old_folders if old_folders else set())

        scopes = {self._reachable_part(scope) for scope in scopes}
        scopes = {scope for scope in scopes if scopes.isdisjoint(ancestors(scope))}
        old, old_problems, old_folders = self._forget(scopes)
        seen: set[str] = set()
        for scope in scopes:
            self._visit(scope, None, old, seen)
        new_folders = (seen & self._folders) - old_folders
        # What a problem hid may have been waiting on the server.
        if any(path not in self.problems for path in old_problems):
            return Scanned(None, new_folders)
        return Scanned({*old, *scopes, *seen}, new_folders)

    def _reachable_part(self, scope: str) -> str:
        """The scope, cut at its first part that is not a plain folder. So no symbolic link is followed."""
        for folder in reversed(list(ancestors(scope))):
            try:
                status = self._disk.status(folder)
            except OSError:
                return folder
            if (
                folder not in self._folders
                or folder in self.problems
                or not (status and is_plain_folder(status))
            ):
                return folder
        return scope

    def _forget(self, scopes: set[str]) -> tuple[dict[str, LocalFile], list[str], set[str]]:
        files, problems, folders = [*scopes], [*scopes], scopes & self._folders
        if prefixes := tuple(folder + "/" for folder in folders):
            files += [path for path in self.files if path.startswith(prefixes)]
            problems += [path for path in self.problems if path.startswith(prefixes)]
            folders |= {path for path in self._folders if path.startswith(prefixes)}
            self._folders -= folders
        old = {path: self.files.pop(path) for path in files if path in self.files}
        return old, [path for path in problems if self.problems.pop(path, None)], folders

    def _walk(self, folder: str, old: dict[str, LocalFile], seen: set[str]) -> None:
        self._folders.add(folder)
        try:
            entries, twins = self._disk.list(folder)
        except OSError as error:
            if folder == EVERYTHING or not isinstance(error, FileNotFoundError):
                self.problems[folder] = problem_of(error, "listed")
            return
        for twin in twins:
            self.problems[twin] = Problem("another name here is the same in Unicode form NFC")
        for path, entry in entries.items():
            self._visit(sys.intern(path), entry, old, seen)

    def _visit(
        self, path: str, entry: os.DirEntry[str] | None, old: dict[str, LocalFile], seen: set[str]
    ) -> None:
        is_folder = False
        try:
            # Not `entry.stat`: on Windows it has no inode, and can be out of date.
            status = os.lstat(entry.path) if entry else self._disk.status(path)
            if status is None or self.rules.ignores(path, is_folder=(is_folder := is_plain_folder(status))):
                return
            seen.add(path)
            if not is_folder:
                self._examine(path, status, old.get(path))
            elif fault := path_fault(path):
                self.problems[path] = Problem(fault, hides_contents=True)
            else:
                self._walk(path, old, seen)
        except FileNotFoundError:
            pass
        except OSError as error:
            if not self.rules.ignores(path, is_folder=is_folder):
                self.problems[path] = problem_of(error, "read")

    def _examine(self, path: str, status: os.stat_result, known: LocalFile | None) -> None:
        if not stat.S_ISREG(status.st_mode):
            kind = "a symbolic link" if is_link(status) else "not a regular file"
            self.problems[path] = Problem(f"it is {kind}", hides_contents=True)
        elif fault := self._allowlist.fault(path):
            self.problems[path] = Problem(fault)
        elif status.st_size > self._max_bytes:
            self.problems[path] = Problem(f"it is larger than the limit of {self._max_bytes} bytes")
        elif known and known.stamp == stamp_of(status):
            self.files[path] = known
        else:
            content, file = read_file(self._disk.real(path))
            self.files[path], tracked = file, self._tracked.get(path)
            if len(content) <= self._max_bytes and not (
                tracked and file.hash in (tracked.base, tracked.remote)
            ):
                self._on_new(file.hash, content)
