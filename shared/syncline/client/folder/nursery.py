"""Folders that are new to this device grow in scratch space, and then move in whole, by one rename."""

import os
import shutil
from collections.abc import Callable

from msgspec import Struct

from syncline.client.folder.disk import Disk


class NewFolder(Struct):
    path: str
    real: str  # where it grows
    folders: list[str]  # itself, and those below it
    has_moved: bool | None = None  # None until that is tried


class Nursery:
    def __init__(self, disk: Disk, scratch_name: Callable[[], str]) -> None:
        self._disk = disk
        self._scratch_name = scratch_name
        self._tops: dict[str, NewFolder | None] = {}

    def name_for(self, path: str) -> str | None:
        """Where to stage a file, if its folder is new."""
        # On those disks each name has to be checked as it is placed.
        if self._disk.is_case_blind or self._disk.has_windows_names:
            return None
        top = self._grow(path.rpartition("/")[0])
        return top.real + path[len(top.path) :] if top else None

    def holding(self, path: str) -> NewFolder | None:
        return self._tops.get(path.rpartition("/")[0])

    def clear(self) -> None:
        for folder, top in self._tops.items():
            if top and top.path == folder and not top.has_moved:
                shutil.rmtree(top.real, ignore_errors=True)
        self._tops = {}

    def _grow(self, folder: str) -> NewFolder | None:
        """The highest new folder that holds this one, or is it."""
        if folder and folder not in self._tops:
            top = self._grow(folder.rpartition("/")[0])
            if top is None and self._disk.status(folder) is None:
                top = NewFolder(folder, self._scratch_name(), [])
            if top:
                os.mkdir(top.real + folder[len(top.path) :])
                top.folders.append(folder)
            self._tops[folder] = top
        return self._tops.get(folder)
