"""The results of push, pull and status, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from syncline.client.recipe.flags import Flag
from syncline.formats.files import Encoded
from syncline.model.wording import counted

if TYPE_CHECKING:  # a command imports only what it uses
    from syncline.client.recipe.pull import PullReport, Rewrite
    from syncline.client.recipe.push import PushReport
    from syncline.client.recipe.status import RecipeStatus
    from syncline.model.coverage import Coverage

_NAMED = 5


def push_lines(report: PushReport) -> Iterator[str]:
    if report.status == "skipped":
        yield f"Skipped: the stream {report.stream} already has a newer commit of this history."
        return
    if report.status == "dry-run":
        for item in report.items:
            yield item.name
            for sign, keys in (
                ("+", item.added),
                ("~", item.changed),
                ("-", item.removed),
                *item.translations.items(),
            ):
                yield from (f"  {sign} {key}" for key in keys)
    yield from (f"{name} is gone. Its translations stay on the server." for name in report.removed_items)
    for path, count in report.unmatched.items():
        yield f"{path}: kept and not sent, for matching nothing in the source: {counted(count, 'string')}."
    if report.undeclared_collections:
        yield f"On the server but not in the recipe, and kept: {', '.join(report.undeclared_collections)}"
    for conflict in report.conflicts:
        yield f"Conflict in {conflict.key} ({conflict.item}, {conflict.locale}): the server's stays."
    blocks = sum(len(item.added) + len(item.changed) for item in report.items)
    removed = sum(len(item.removed) for item in report.items)
    translations = sum(len(keys) for item in report.items for keys in item.translations.values())
    if report.items or report.removed_items or report.context_changed:
        counts = [counted(blocks, "string"), counted(translations, "translation")]
        counts += [counted(removed, "removal")] * bool(removed) + ["the context"] * report.context_changed
        counts += [f"{report.conflict_count} in conflict"] * bool(report.conflicts)
        verb = "Would push" if report.status == "dry-run" else "Pushed"
        yield f"{verb} to {report.stream}: {', '.join(counts)}."
    else:
        yield f"Nothing to push to {report.stream}."


def pull_lines(report: PullReport, *, dry_run: bool) -> Iterator[str]:
    yield from report.divergences
    for file in report.files:
        if file.is_changed:
            verb = "Would write" if dry_run else "Wrote"
            yield f"{verb} {file.path}: {counted(len(file.written), 'translation')}"
            yield from flag_lines(file.flagged)
        if file.kept:
            yield f"{file.path}: kept your edits, which are not pushed yet: {_some(file.kept)}"
        if file.unplaced:
            yield f"{file.path}: found no place for: {_some(file.unplaced)}"
        for key, values in file.conflicts.items():
            yield f"{file.path}: conflict in {key}. The server also keeps: {' | '.join(values)}"
    if not any(file.is_changed or file.error for file in report.files):
        yield f"Nothing new on {report.stream}."


def flag_lines(flagged: list[Flag]) -> Iterator[str]:
    return (f"{flag.path}: broken translation of {flag}" for flag in flagged)


def diff_lines(rewrites: list[Rewrite]) -> Iterator[str]:
    import difflib

    for rewrite in rewrites:
        path, versions = rewrite.report.path, (rewrite.old, rewrite.new)
        old, new = (Encoded(data or b"", "properties").text.expandtabs().splitlines() for data in versions)
        yield from difflib.unified_diff(old, new, path, path, n=0, lineterm="")


def status_lines(status: RecipeStatus) -> Iterator[str]:
    yield f"{status.project_url}, stream {status.stream}"
    yield from coverage_lines(status.languages)
    yield from flag_lines(status.flagged)
    yield from status.divergences
    yield f"To push: {_some(status.to_push) or 'nothing'}"
    yield f"To pull: {_some(status.to_pull) or 'nothing'}"


def coverage_lines(languages: dict[str, Coverage]) -> Iterator[str]:
    width = max(map(len, languages), default=0)
    for language, coverage in languages.items():
        share = 100 * coverage.translated // coverage.total if coverage.total else 100
        notes = {
            f"{coverage.stale} stale": coverage.stale,
            counted(coverage.drafts, "draft"): coverage.drafts,
            f"{coverage.conflicts} in conflict": coverage.conflicts,
        }
        extra = "".join(f", {note}" for note, count in notes.items() if count)
        yield f"  {language:{width}}  {share:3}%  {coverage.translated} of {coverage.total}{extra}"


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
