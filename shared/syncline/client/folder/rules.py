"""Which paths of a folder are ignored: `.synclineignore`, over the defaults."""

import re
from functools import cache
from pathlib import Path

from syncline.model.errors import SynclineError
from syncline.model.paths import normal

IGNORE_FILE = ".synclineignore"
STATE_FOLDER = ".syncline"

_ALWAYS = (STATE_FOLDER, ".git", IGNORE_FILE)
_FOLDERS = (".obsidian", ".trash", ".Trash")
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")  # what file managers leave in a folder
# What editors write beside a file while it is open, or being saved.
_SCRATCH_ENDINGS = (
    *("~", ".tmp", ".crswap", ".kate-swp", "___jb_tmp___", "___jb_old___"),
    *(f".sw{letter}" for letter in "abcdefghijklmnopx"),
)
_SCRATCH_BEGINNINGS = re.compile(r"\.\#|~\$|\._|\.~|\.goutputstream-|\#.*\#\Z|4913\Z")


class BadRules(SynclineError):
    pass


def read_rules(root: Path) -> tuple[str, ...]:
    """Rules that cannot be read stop the sync: going on could send what they keep private."""
    path = root / IGNORE_FILE
    try:
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise ValueError("it looks like UTF-16")
        IgnoreRules(lines := tuple(normal(text).splitlines()))
    except FileNotFoundError:
        return ()
    except (OSError, ValueError) as error:
        raise BadRules(f"Cannot use {path}: {error}. It must be UTF-8, in gitignore syntax.") from error
    return lines


class IgnoreRules:
    """With several sets of rules, a path is ignored if any set says so."""

    def __init__(self, lines: tuple[str, ...], *others: tuple[str, ...]) -> None:
        self._spec = None
        if lines:
            import pathspec  # slow, and most folders have no rules

            self._spec = pathspec.GitIgnoreSpec.from_lines(lines)
        self._others = IgnoreRules(*others) if others else None
        self._ignores_folder = cache(lambda folder: self.ignores(folder, is_folder=True))

    def ignores(self, path: str, *, is_folder: bool = False) -> bool:
        folder, _, name = path.rpartition("/")
        if name in _ALWAYS or (folder and self._ignores_folder(folder)):
            return True
        if self._others and self._others.ignores(path, is_folder=is_folder):
            return True
        if self._spec and (verdict := self._spec.check_file(path + "/" * is_folder).include) is not None:
            return verdict
        if is_folder:
            return name in _FOLDERS
        return name in LITTER or name.endswith(_SCRATCH_ENDINGS) or bool(_SCRATCH_BEGINNINGS.match(name))
