"""`syncline check`: what is wrong with the files as they are. It asks no server, and reads no cache."""

import re
from collections.abc import Iterator

from msgspec import Struct

from syncline.client.recipe import RECIPE_FILE
from syncline.client.recipe.checkout import Checkout
from syncline.client.recipe.documents import Document
from syncline.client.recipe.flags import Flag, flags
from syncline.client.recipe.mirror import Mirror
from syncline.client.recipe.recipe import Recipe, checked_languages
from syncline.formats.files import SourceFile, TargetFile
from syncline.model.blocks import MARKDOWN, PO, PO_RULE_KEY, Item, with_form
from syncline.model.coverage import Coverage, counted_keys
from syncline.model.errors import SynclineError
from syncline.model.plurals import slots
from syncline.model.translations import Translation
from syncline.model.wording import counted

_EVERYDAY = 1000  # French has a form for millions, and nobody is blamed for leaving it out


class Problem(Struct):
    kind: str  # placeholder, plural, coverage or file
    path: str  # from the recipe's folder
    line: int
    message: str
    locale: str = ""
    key: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


class CheckReport(Struct):
    problems: list[Problem]
    languages: dict[str, Coverage]


def check(recipe: Recipe, chosen: list[str] | None, min_coverage: float) -> CheckReport:
    languages = checked_languages(chosen or recipe.target_languages)
    if not languages and not all(rule.target_languages for rule in recipe.rules):
        raise SynclineError(
            f"A check asks no server for the languages. Set defaults.target_languages in {RECIPE_FILE}, "
            "or add --locales."
        )
    checkout = Checkout(recipe, languages, only_these=bool(chosen))
    if not checkout.languages:
        raise SynclineError(f"No file of {RECIPE_FILE} is translated into {', '.join(languages)}.")
    report = CheckReport([], {language: Coverage() for language in checkout.languages})
    emptiest: dict[str, tuple[int, str]] = {}

    def examine(document: Document) -> None:
        parsed = document.parse(Mirror([]))
        keys = counted_keys(parsed.source.blocks)
        for language, target in parsed.targets.items():
            held = {key: Translation(value.text, draft=value.draft) for key, value in target.values.items()}
            report.languages[language].add(keys, held)
            report.problems += _broken(parsed.source, document.rule.source_language, target, held)
            lacking = sum(key not in held for key in keys)
            emptiest[language] = max(emptiest.get(language, (0, "")), (lacking, target.path))

    checkout.each(examine)
    for language, coverage in report.languages.items():
        if 100 * coverage.translated < min_coverage * coverage.total:
            lacking, path = emptiest[language]
            message = (
                f"{language} has {coverage.translated} of {counted(coverage.total, 'string')}, "
                f"which is under {min_coverage:g}%. This file lacks the most: {lacking}."
            )
            report.problems.append(Problem("coverage", path, 1, message, language))
    return report


def unreadable(error: SynclineError) -> list[Problem]:
    """The broken files that an error names with their lines. Empty if it has anything else to say."""
    messages = getattr(error, "__notes__", [str(error)])
    found = [re.fullmatch(r"(.+?):(\d+): (.+)", message, re.DOTALL) for message in messages]
    return [Problem("file", it[1], int(it[2]), it[3]) for it in found if it] if all(found) else []


def _broken(
    source: SourceFile, language: str, target: TargetFile, held: dict[str, Translation]
) -> Iterator[Problem]:
    # gettext never shows a fuzzy entry, and a reworded msgid has its old translation as one.
    shown = {key: it for key, it in held.items() if not (it.draft and source.format == PO)}
    found = [
        *(
            ("placeholder", flag)
            for flag in flags(source.format, source.texts, target.path, target.locale, shown)
        ),
        *(("plural", flag) for flag in _missing_forms(source, language, target, shown)),
    ]
    lines = target.lines() if found else {}
    for kind, flag in sorted(found, key=lambda pair: lines[pair[1].key]):
        # A paragraph's key is a digest, which tells a reader nothing.
        message = " ".join(flag.faults) if source.format == MARKDOWN else str(flag)
        yield Problem(kind, flag.path, lines[flag.key], message, flag.locale, flag.key)


def _missing_forms(
    source: SourceFile, language: str, target: TargetFile, held: dict[str, Translation]
) -> Iterator[Flag]:
    """In PO, and in i18next's `key_one`. Elsewhere `other` stands in for a missing form, and may be right."""
    if source.format == PO and PO_RULE_KEY not in held:
        return
    blocks = [block for block in source.blocks if source.format == PO or "_" in block.key]
    forms = slots(Item(source.format, blocks), language, target.locale, held)
    plurals = [it for it in forms if it.form and (source.format == PO or it.key.endswith(f"_{it.form}"))]
    begun = {with_form(slot.key, ""): slot.key for slot in plurals if slot.key in held}
    for slot in plurals:
        numbers = [str(number) for number in slot.examples if number < _EVERYDAY and number % 1 == 0]
        if numbers and slot.key not in held and (sibling := begun.get(with_form(slot.key, ""))):
            fault = f"The plural lacks the form `{slot.form}`, as for {', '.join(numbers)}."
            yield Flag(target.path, target.locale, sibling, [fault])
