"""The recipe's files on disk. One broken file stops everything, and all of them are reported."""

import os
from collections.abc import Callable, Iterator
from typing import TypeVar, cast

from syncline.client.recipe import RECIPE_FILE
from syncline.client.recipe.documents import Document, Faults
from syncline.client.recipe.files import File, Root
from syncline.client.recipe.patterns import android_qualifier, target_path
from syncline.client.recipe.recipe import Recipe, Rule
from syncline.formats.files import FORMATS
from syncline.model.blocks import MARKDOWN
from syncline.model.errors import SynclineError
from syncline.model.paths import normal, path_fault

SKIPPED_FOLDERS = (".git", ".kapi", ".syncline", "node_modules")

T = TypeVar("T")


def languages_of(rule: Rule, languages: list[str], *, only_these: bool) -> list[str]:
    """`only_these`: the user chose the languages, so a rule's own list can only narrow them."""
    wanted = (code for code in rule.target_languages or languages if code in languages or not only_these)
    return [code for code in wanted if code != rule.source_language]


class Checkout:
    def __init__(
        self, recipe: Recipe, languages: list[str], *, only_these: bool, pages: dict[str, bytes] | None = None
    ) -> None:
        """`pages` are the server's. Each stands in for a source file that is not here."""
        self._recipe = recipe
        self._root = Root(recipe.root)
        found = {path: rule for rule in reversed(recipe.rules) for path in self._matching(rule)}
        absent = self._absent(pages, set(map(normal, found))) if pages else {}
        found |= {name: rule for name, (rule, _) in absent.items()}
        known = list(dict.fromkeys([*recipe.target_languages, *languages]))
        targets = {path: _target_paths(path, rule, known) for path, rule in found.items()}
        # A pattern such as locales/*.json matches the translations too.
        translations = {
            target for path, paths in targets.items() for target in paths.values() if target != path
        }
        chosen = {rule: languages_of(rule, languages, only_these=only_these) for rule in recipe.rules}
        self.documents: list[Document] = []
        faults = Faults()
        for path in sorted(found):
            rule, page = found[path], absent[path][1] if path in absent else None
            # Of a deleted page, all that counts is that its translations are no sources.
            if not (path in translations and rule.sources.wildcards) and page != b"":
                faults.attempt(self._add, path, rule, page)
        faults.raise_any()
        if not self.documents and not absent:
            raise SynclineError(f"No file matches the paths in {RECIPE_FILE}.")
        self._place_targets(targets, chosen)

    @property
    def languages(self) -> list[str]:
        return sorted({code for document in self.documents for code in document.targets})

    def each(self, work: Callable[[Document], T]) -> list[T]:
        """A document that is parsed and let go before the next takes far less time and memory."""
        faults = Faults()
        results = [faults.attempt(work, document) for document in self.documents]
        faults.raise_any()
        return cast(list[T], results)

    def covers(self, name: str) -> bool:
        return self._rule_for(name) is not None

    def _rule_for(self, name: str) -> Rule | None:
        folder, slash, file = name.rpartition("/")
        return next((it for it in self._recipe.rules if self._covered(it, folder + slash, [file])), None)

    def _add(self, path: str, rule: Rule, page: bytes | None) -> None:
        format = rule.format_of(path)
        if format is None:
            raise SynclineError(
                f"{path}: its format is unknown. Give `format` as one of {', '.join(FORMATS)}."
            )
        source = self._root.file(path) if page is None else File(path, self._root.prefix + path, None)
        self.documents.append(Document(normal(path), rule, format, source, {}, page))

    def _absent(self, pages: dict[str, bytes], here: set[str]) -> dict[str, tuple[Rule, bytes]]:
        """Names from the server are checked like any others, and never lead into a folder that is skipped."""
        absent = {}
        for name, data in pages.items():
            if name in here or path_fault(name) or set(name.split("/")) & set(SKIPPED_FOLDERS):
                continue
            rule = self._rule_for(name)
            if rule and rule.format_of(name) == MARKDOWN:
                absent[name] = rule, data
        return absent

    def _matching(self, rule: Rule) -> Iterator[str]:
        def fail(error: OSError) -> None:
            # A folder that cannot be listed must not read as files that were removed.
            if not isinstance(error, FileNotFoundError):
                raise error

        sources, root = rule.sources, self._recipe.root
        if not sources.wildcards:
            yield from [sources.pattern] if (root / sources.pattern).exists() else []
            return
        for folder, subfolders, names in os.walk(root / sources.folder, onerror=fail):
            here = os.path.join(folder, "").removeprefix(self._root.prefix).replace(os.sep, "/")
            is_deep_enough = "**" not in sources.pattern and here.count("/") >= sources.pattern.count("/")
            subfolders[:] = (
                [] if is_deep_enough else [name for name in subfolders if name not in SKIPPED_FOLDERS]
            )
            yield from self._covered(rule, here, [name for name in names if here or name != RECIPE_FILE])

    def _covered(self, rule: Rule, folder: str, names: list[str]) -> list[str]:
        excluded = {path for glob in self._recipe.excluded for path in glob.select(folder, names)}
        return [path for path in rule.sources.select(folder, names) if path not in excluded]

    def _place_targets(self, paths: dict[str, dict[str, str]], chosen: dict[Rule, list[str]]) -> None:
        taken = {document.source.real: "a source file" for document in self.documents}
        for document in self.documents:
            for language in chosen[document.rule]:
                path, user = (
                    paths[document.source.path][language],
                    f"the {language} translation of {document.name}",
                )
                try:
                    document.targets[language] = file = self._root.file(path)
                except SynclineError as error:
                    raise document.rule.setting["target"].error(
                        f"is refused. {str(error).rstrip('.')}"
                    ) from error
                if (other := taken.setdefault(file.real, user)) != user:
                    raise document.rule.setting["target"].error(
                        f"puts {user} at {path}, which is also {other}"
                    )


def _target_paths(path: str, rule: Rule, languages: list[str]) -> dict[str, str]:
    paths = {}
    for code in rule.target_languages or languages:
        if code != rule.source_language:
            spelled = android_qualifier(code) if rule.format_of(path) == "android" else code
            paths[code] = target_path(rule.sources, rule.target, path, rule.source_language, spelled)
    return paths
