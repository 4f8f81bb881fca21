"""`syncline pull`."""

from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from syncline.client.folder.rules import STATE_FOLDER
from syncline.client.recipe.cache import Findings
from syncline.client.recipe.checkout import Checkout
from syncline.client.recipe.documents import Document, Parsed
from syncline.client.recipe.files import File, Replacement, replace_all
from syncline.client.recipe.flags import Flag, flags
from syncline.client.recipe.governance import declared_context, divergences
from syncline.client.recipe.mirror import Mirror
from syncline.client.recipe.session import Session
from syncline.formats.files import SourceFile, TargetFile
from syncline.model.blocks import MARKDOWN, with_form
from syncline.model.context import RECIPE
from syncline.model.errors import SynclineError
from syncline.model.pages import translated_into
from syncline.model.translations import Translation, Translations, Value


class FileReport(Struct):
    """Each list holds keys."""

    path: str
    is_changed: bool
    written: list[str]
    kept: list[str]  # edited here and not pushed
    unplaced: list[str]  # the file has no place for them
    conflicts: dict[str, tuple[str, ...]]  # the repository's values that lost, which the server keeps
    error: str = ""
    flagged: list[Flag] = []  # of the written

    @property
    def has_trouble(self) -> bool:
        return bool(self.kept or self.unplaced or self.conflicts or self.error)


class PullReport(Struct):
    stream: str
    files: list[FileReport]
    divergences: list[str]
    workspace_collections: list[str]


class Rewrite(Struct):
    report: FileReport
    language: str
    file: File
    old: bytes | None
    new: bytes | None


def pull(session: Session, *, dry_run: bool, afresh: bool) -> tuple[PullReport, list[Rewrite]]:
    declared = declared_context(session.recipe, with_voices=False)
    settled = Findings(session.cache, "settled", str)  # the server's translations that a document agrees with
    mirror, checkout, ready = _fetch(session, settled, afresh=afresh)

    def plan(document: Document) -> list[Rewrite]:
        held = mirror.digest_of(document.name)
        if not afresh and settled.get(document) == held:
            return []
        parsed = ready.pop(document.name, None) or document.parse(mirror)
        rewrites = plan_rewrites(document, parsed, mirror)
        if not any(it.report.has_trouble for it in rewrites):
            # It is known by its new content, so this says nothing of a file that does not get written.
            contents = parsed.contents
            contents.targets |= {it.language: it.new for it in rewrites}
            settled.put(document, contents, held, is_as_found=not rewrites)
        return rewrites

    rewrites = [rewrite for planned in checkout.each(plan) for rewrite in planned]
    if not dry_run:
        _write(rewrites)
        if not any(rewrite.report.error for rewrite in rewrites):
            session.cache.save(mirror)
            settled.save(checkout.documents)
    reports = [rewrite.report for rewrite in rewrites]
    others = [entry.name for entry in mirror.server_context if entry.owner != RECIPE]
    return PullReport(session.stream, reports, divergences(declared, mirror.server_context), others), rewrites


def _fetch(
    session: Session, settled: Findings[str], *, afresh: bool
) -> tuple[Mirror, Checkout, dict[str, Parsed]]:
    """While the server answers, some documents are parsed. Pages need its answer first."""
    fetching = session.fetch_mirror(afresh=afresh)
    if session.may_have_pages:
        return fetching.result(), session.checkout(fetching.result().pages), {}
    checkout, ready = session.checkout({}), {}
    for document in takewhile(lambda _: not fetching.done(), checkout.documents):
        with suppress(SynclineError, OSError):  # it is reported when its turn comes
            if not settled.get(document):
                ready[document.name] = document.parse(Mirror([]))
    return fetching.result(), checkout, ready


def plan_rewrites(document: Document, parsed: Parsed, mirror: Mirror) -> list[Rewrite]:
    """For the files about which there is anything to say."""
    rewrites = []
    for language, target in parsed.targets.items():
        report, new = _plan(parsed.source, target, mirror.of(document.name, language))
        file = document.targets[language]
        is_new_page = report.is_changed and target.data is None and mirror.pages.get(document.name)
        if is_new_page and _would_loop(Path(file.real), document, language):
            report.is_changed, report.written = False, []
            report.error = (
                f"{file.path} was not written: it would sync, and be translated again. "
                f"Give its rule a target such as {{lang}}/… or NAME.{{lang}}.md."
            )
        if report.is_changed or report.has_trouble:
            rewrites.append(Rewrite(report, language, file, target.data, new))
    return rewrites


def _would_loop(real: Path, document: Document, language: str) -> bool:
    """In a synced folder, a translated page must be one that the server can tell from a source."""
    root = next((folder for folder in real.parents if (folder / STATE_FOLDER).is_dir()), None)
    return root is not None and not translated_into(
        real.relative_to(root).as_posix(),
        document.rule.source_language,
        [language],
        lambda it: (root / it).exists(),
    )


def _plan(source: SourceFile, target: TargetFile, held: Translations) -> tuple[FileReport, bytes | None]:
    report = FileReport(target.path, False, [], [], [], {})
    updates = _updates(source, target.values, held, report)
    # A list has no holes, so the source's text takes the place of another entry's translation.
    for key in held.leftovers.keys() - held.by_key.keys():
        if key in source.texts and key in target.values and held.is_leftover(key, target.values[key].text):
            updates[key] = Value(source.texts[key])
    new = target.data
    # A page also follows its source's order.
    if updates or (source.format == MARKDOWN and target.data and held.by_key):
        try:
            new, report.unplaced = target.edited(updates)
        except SynclineError as error:
            report.error = str(error)
    report.is_changed = new != target.data
    if report.is_changed:
        for key in report.unplaced:
            del updates[key]
        report.written = sorted(updates)
        report.flagged = flags(source.format, source.texts, target.path, target.locale, updates)
        report.flagged.sort(key=lambda flag: flag.key)
    return report, new


def _updates(
    source: SourceFile, values: dict[str, Value], held: Translations, report: FileReport
) -> dict[str, Value]:
    updates, texts = {}, source.texts
    # In PO, one flag stands for all the forms of a plural.
    in_doubt = {with_form(key, "") for key, it in held.by_key.items() if _is_draft(it)} if values else ()
    for key, translation in held.by_key.items():
        if key not in texts and not source.reader.takes(key):
            continue
        if translation.conflicts:
            report.conflicts[key] = translation.conflicts
        local = values.get(key)
        if local is None or local.text != translation.text:
            if local is None or translation.is_old_copy(local.text) or held.is_leftover(key, local.text):
                updates[key] = Value(translation.text, _is_draft(translation), translation.spelling)
            else:
                report.kept.append(key)
        elif local.draft and translation.origin == "person" and with_form(key, "") not in in_doubt:
            updates[key] = Value(local.text, False, local.spelling)  # approved as it stands
    return updates


def _is_draft(translation: Translation) -> bool:
    return translation.draft or translation.earlier_source is not None


def _write(rewrites: list[Rewrite]) -> None:
    changes = [
        (it.report, Replacement(it.file, it.old, it.new))
        for it in rewrites
        if it.new is not None and it.report.is_changed
    ]
    replace_all([replacement for _, replacement in changes])
    for report, replacement in changes:
        if replacement.failure:
            report.error, report.is_changed = f"{report.path} was not written: {replacement.failure}.", False
