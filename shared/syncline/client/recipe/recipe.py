"""Reads `kapi.yaml`. Keys that it does not know are left alone."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from syncline.client.recipe import RECIPE_FILE
from syncline.client.recipe.patterns import Glob, with_language
from syncline.client.recipe.setting import Setting
from syncline.formats.files import FORMATS, format_of
from syncline.model.blocks import LANGUAGE_CODE, MARKDOWN
from syncline.model.errors import SynclineError
from syncline.wire.project import ProjectUrl

_FORMAT_ALIASES = {
    "$auto": "",
    "yml": "yaml",
    "md": "markdown",
    "androidxml": "android",
    "applestrings": "strings",
}
_NOT_ACTED_ON = ("hooks", "automations")


@dataclass(frozen=True, eq=False)
class Rule:
    """Some source files, and where their translations go."""

    sources: Glob
    target: str
    format: str  # empty: by the file's extension
    collection: str
    source_language: str
    target_languages: list[str]  # empty: the project's
    setting: Setting

    def format_of(self, path: str) -> str | None:
        return self._usual_format or format_of(path)

    @cached_property
    def _usual_format(self) -> str | None:
        return self.format or format_of(self.sources.pattern)

    @property
    def may_have_pages(self) -> bool:
        return self._usual_format in (MARKDOWN, None)


class Recipe:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.document = top = Setting.load(root / RECIPE_FILE, RECIPE_FILE)
        for key, setting in top.members().items():
            if key != key.lower() and key.lower() in ("version", "defaults", "content", "server"):
                raise setting.error("must be in lower case")
        if top["version"].text("v1") != "v1":
            raise top["version"].error("must be v1")
        defaults = top["defaults"]
        self.name = top["name"].text(root.name)
        self.source_language = _language(defaults["source_language"], "en")
        self.target_languages = _languages(defaults["target_languages"])
        self.excluded = [_glob(setting, setting.text()) for setting in defaults["exclude"].elements()]
        self.stream = top["server"]["stream"].text("$auto")
        self.ignored_keys = [key for key in _NOT_ACTED_ON if top[key]]

        self.collections: dict[str, Setting] = {}
        self.rules: list[Rule] = []
        for entry in top["content"].elements():
            if name := entry["name"].text():
                if self.collections.setdefault(name, entry) is not entry:
                    raise entry["name"].error(f"repeats the collection {name}")
            elif entry["items"]:
                raise entry.error("has items, so it needs a name")
            items = entry["items"].elements() if name and not entry["path"] else [entry]
            self.rules += [self._rule(item, entry, name) for item in items]
        if not self.rules:
            raise top["content"].error("must name at least one path")

    @property
    def url(self) -> ProjectUrl:
        setting = self.document["server"]["url"]
        if not setting.text():
            raise SynclineError(f"{RECIPE_FILE} names no project yet. Run: syncline init --server URL")
        try:
            return ProjectUrl.parse(setting.text())
        except SynclineError as error:
            raise setting.error("under server must look like https://HOST/WORKSPACE/PROJECT_ID") from error

    def _rule(self, item: Setting, entry: Setting, collection: str) -> Rule:
        if not item["path"].text():
            raise item.error("needs a path")
        language = _language(item["source_language"] or entry["source_language"], self.source_language)
        named = item["format"]["name"] if item["format"].is_mapping else item["format"]
        format = _FORMAT_ALIASES.get(named.text().lower(), named.text().lower())
        if format and format not in FORMATS:
            raise named.error(f"must be one of {', '.join(FORMATS)}")
        sources = _glob(item["path"], with_language(item["path"].text(), language))
        languages = _languages(item["target_languages"] or entry["target_languages"])
        return Rule(
            sources, item["target"].text().replace("\\", "/"), format, collection, language, languages, item
        )


def find_root(start: Path) -> Path:
    for folder in (start, *start.parents):
        if (folder / RECIPE_FILE).exists():
            return folder
    raise SynclineError(f"There is no {RECIPE_FILE} here or above. Run `syncline init` to write one.")


def checked_languages(languages: list[str]) -> list[str]:
    for code in languages:  # they become parts of paths
        if not LANGUAGE_CODE.fullmatch(code):
            raise SynclineError(f"{code!r} is not a language code.")
    return languages


def _glob(setting: Setting, pattern: str) -> Glob:
    pattern = pattern.replace("\\", "/").removeprefix("./")
    if pattern.startswith("/") or ".." in pattern.split("/"):
        raise setting.error("must stay inside the project")
    try:
        return Glob(pattern)
    except re.error as error:
        raise setting.error(f"is not a valid pattern: {error.msg}") from error


def _language(setting: Setting, default: str) -> str:
    if not LANGUAGE_CODE.fullmatch(code := setting.text(default)):
        raise setting.error("must be a language code, such as de or pt-BR")
    return code


def _languages(setting: Setting) -> list[str]:
    return list(dict.fromkeys(_language(element, "") for element in setting.elements()))
