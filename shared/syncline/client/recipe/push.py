"""`syncline push`."""

import random
import time
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial

import msgspec
import zstandard
from msgspec import Struct

from syncline.client.recipe.background import in_background
from syncline.client.recipe.chunking import Piece, fill_chunks, in_parts
from syncline.client.recipe.flags import Flag, flags
from syncline.client.recipe.git import head_commit
from syncline.client.recipe.governance import declared_context
from syncline.client.recipe.offer import ItemOffer, Offer
from syncline.client.recipe.session import Session
from syncline.model.ancestry import GitCommit
from syncline.model.blocks import source_key
from syncline.model.context import ContextEntry
from syncline.model.errors import Code, Refusal, SynclineError
from syncline.model.hashes import content_hash
from syncline.wire import blocks as wire

_RACES = 30
_UPLOADS = 2  # at a time
_INGESTION_SECONDS = 900


class ItemReport(Struct):
    """Each list holds keys."""

    name: str
    added: list[str]
    changed: list[str]
    removed: list[str]
    translations: dict[str, list[str]]


class PushReport(Struct):
    stream: str
    status: str  # pushed, unchanged, skipped or dry-run
    items: list[ItemReport]
    removed_items: list[str]
    context_changed: bool
    undeclared_collections: list[str]
    unmatched: dict[str, int]  # by target file: entries or paragraphs that the source has nothing for
    differing_pages: list[str]  # sources that were not sent, since the synced folder owns them
    push_id: str = ""
    conflicts: list[wire.ConflictReport] = msgspec.field(default_factory=list)
    conflict_count: int = 0
    flagged: list[Flag] = msgspec.field(default_factory=list)


def push(session: Session, *, dry_run: bool, force: bool, with_voices: bool) -> PushReport:
    contexts = declared_context(session.recipe, with_voices=with_voices)
    git = head_commit(session.recipe.root)
    for race in range(_RACES):
        offer = Offer(session, contexts, git, force=force)
        report = describe_offer(session, offer)
        report.flagged = [flag for item in report.items for flag in _flagged(offer.items[item.name], item)]
        if offer.reply.status == "superseded":
            report.status = "skipped"
        elif offer.reply.status == "unchanged" and not offer.removed:
            report.status = "unchanged"
        elif not dry_run:
            try:
                _deliver(session, offer, contexts, git, report)
            except Refusal as refusal:
                if refusal.code is not Code.STALE_DIFF:
                    raise
                time.sleep(random.uniform(0, 0.1 * race))  # another push came between
                continue
        for name in report.differing_pages:
            session.say(f"{name} differs from the synced folder's page, and was not pushed. Edit it there.")
        return report
    raise SynclineError(f"Other pushes came first {_RACES} times in a row. Nothing was pushed; try again.")


def describe_offer(session: Session, offer: Offer) -> PushReport:
    items = [
        _item_report(item)
        for item in offer.items.values()
        if item.blocks is not None or any(item.translations.values())
    ]
    reply = offer.reply
    return PushReport(
        session.stream,
        "dry-run",
        items,
        offer.removed,
        reply.context_changed,
        reply.undeclared_collections,
        offer.unmatched,
        offer.differing_pages,
    )


def _item_report(item: ItemOffer) -> ItemReport:
    sent, replaced = [block.key for block in item.blocks or ()], set(item.replaced)
    return ItemReport(
        item.document.name,
        [key for key in sent if key not in replaced],
        [key for key in sent if key in replaced],
        sorted(replaced.difference(sent)) if replaced else [],
        {language: list(values) for language, values in item.translations.items() if values},
    )


def _flagged(item: ItemOffer, report: ItemReport) -> list[Flag]:
    """Among the translations that are sent, and those whose source has changed."""
    if not (report.translations or report.changed):
        return []
    texts = {block.key: block.text for block in item.strings.blocks if block.translatable}
    changed, flagged = set(report.changed), []
    for language, values in item.strings.values.items():
        shown = sent = item.translations.get(language, {})
        if changed:
            shown = {
                key: it for key, it in values.items() if key in sent or source_key(key, texts) in changed
            }
        flagged += flags(item.document.format, texts, item.document.targets[language].path, language, shown)
    return flagged


def _deliver(
    session: Session, offer: Offer, contexts: list[ContextEntry], git: GitCommit | None, report: PushReport
) -> None:
    offer.mark_uncommitted(session.recipe.root)
    request = wire.CommitRequest(offer.reply.upload_id, complete=True, removed_items=offer.removed, git=git)
    request.contexts = contexts if offer.reply.context_changed else None
    parts = in_parts(list(offer.items.values()), may_rename=bool(offer.removed))
    for number, part in enumerate(parts, 1):
        if len(parts) > 1:
            session.say(f"This is too much for one push. Sending part {number} of {len(parts)}.")
        accepted = _send(session, request, part)
        landed = _wait(session, accepted.push_id)
        report.status, report.push_id = "pushed", accepted.push_id
        report.conflicts += landed.conflicts
        report.conflict_count += landed.conflict_count
        request = wire.CommitRequest(accepted.next_upload_id, complete=True, git=git)


def _send(session: Session, request: wire.CommitRequest, part: list[Piece]) -> wire.CommitReply:
    request.chunks, request.items = _upload(session, request.upload_id, fill_chunks(part)), []
    for item, language in part:
        name = item.document.name
        if language is None:
            request.items.append(wire.ItemMeta(name, item.document.format, item.document.rule.collection))
            continue
        request.target_hashes.setdefault(name, {})[language] = item.target_hash(language)
        if (unpaired := item.strings.unpaired.get(language)) is not None:
            request.unpaired.setdefault(name, {})[language] = unpaired
    return session.request("POST", "push/commit", request, wire.CommitReply)


def _upload(session: Session, upload_id: str, chunks: Iterator[tuple[bytes, int]]) -> list[wire.ChunkRef]:
    """Each chunk is packed and sent while the next is filled."""

    def put(index: int, chunk: bytes, count: int) -> wire.ChunkRef:
        body = zstandard.compress(chunk, level=1)
        session.request("PUT", f"push/chunks/{upload_id}/{index}", body, dict[str, str])
        return wire.ChunkRef(index, content_hash(body), len(body), record_count=count)

    sent: list[Future[wire.ChunkRef]] = []
    for index, chunk in enumerate(chunks):
        if index >= _UPLOADS:
            sent[index - _UPLOADS].result()
        sent.append(in_background(partial(put, index, *chunk)))
    return [it.result() for it in sent]


def _wait(session: Session, push_id: str) -> wire.PushStatus:
    began = time.monotonic()
    while (waited := time.monotonic() - began) < _INGESTION_SECONDS:
        status = session.request("GET", f"status?push_id={push_id}", None, wire.PushStatus)
        if status.status == "failed":
            raise SynclineError(f"The server could not ingest push {push_id}: {status.reason}")
        if status.status == "completed":
            return status
        time.sleep(min(0.01 + waited / 4, 2))
    raise SynclineError(
        f"Push {push_id} was accepted, but has not landed after {_INGESTION_SECONDS} s. It still will."
    )
