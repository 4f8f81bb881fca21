"""`push/init` and `push/diff`: works out what the server lacks. Nothing is written."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from syncline.client.recipe.cache import Findings
from syncline.client.recipe.documents import Contents, Document, Parsed
from syncline.client.recipe.git import committed_content, modified_files
from syncline.client.recipe.mirror import Mirror
from syncline.client.recipe.session import Session
from syncline.model.ancestry import GitCommit
from syncline.model.blocks import Block, digest, item_digest
from syncline.model.context import ContextEntry, context_hash
from syncline.model.errors import SynclineError
from syncline.model.hashes import content_hash, root_hash
from syncline.model.translations import Value, shown_digest
from syncline.wire import blocks as wire

_DIGESTS_A_REQUEST = 150_000  # about 3 MB, well within Lambda's limit


class Summary(Struct, array_like=True, gc=False):
    """What a push needs to know of a document that has not changed."""

    item_hash: str
    target_hashes: dict[str, str]  # by language, for the files that exist
    strays: dict[str, int]


class Strings(Struct):
    """All that a push keeps of a parsed document."""

    blocks: list[Block]
    values: dict[str, dict[str, Value]]  # by language, then key
    unpaired: dict[str, list[str]]
    summary: Summary

    @classmethod
    def of(cls, document: Document, parsed: Parsed) -> "Strings":
        blocks, targets = parsed.source.blocks, parsed.targets.items()
        summary = Summary(
            item_digest(document.format, document.rule.collection, blocks),
            {code: _values_hash(target.values) for code, target in targets if target.data is not None},
            {code: target.strays for code, target in targets if target.strays},
        )
        unpaired = {code: target.unpaired for code, target in targets if target.unpaired is not None}
        return cls(blocks, {code: target.values for code, target in targets}, unpaired, summary)


class ItemOffer:
    """A document that differs from the server's."""

    def __init__(self, document: Document, strings: Strings) -> None:
        self.document, self.strings = document, strings
        # What the server lacks. `blocks` is None if the source has not changed.
        self.blocks: list[Block] | None = None
        self.is_new = False
        self.replaced: list[str] = []
        self.translations: dict[str, dict[str, Value]] = {}

    @cached_property
    def digests(self) -> list[str]:
        return [block.digest for block in self.strings.blocks]

    def target_digests(self, language: str) -> list[str]:
        values = self.strings.values[language]
        return [shown_digest(key, digest(value.text), value.draft) for key, value in values.items()]

    def target_hash(self, language: str) -> str:
        if any(value.uncommitted for value in self.translations.get(language, {}).values()):
            return "uncommitted"  # so that the file is compared again once it is committed
        return self.strings.summary.target_hashes.get(language, "")


class Offer:
    def __init__(
        self,
        session: Session,
        contexts: list[ContextEntry],
        git: GitCommit | None,
        *,
        force: bool,
        mirror: Mirror | None = None,
    ) -> None:
        # A page can only be aligned with what the server knows of it.
        self._mirror = mirror or (session.mirror() if session.may_have_pages else Mirror([]))
        self._strings: dict[str, Strings] = {}
        self._findings = Findings(session.cache, "summaries", Summary)
        self.checkout = checkout = session.checkout(self._mirror.pages)
        summaries = list(zip(checkout.documents, checkout.each(self._summary), strict=True))
        self._findings.save(checkout.documents)
        hashes = {it.name: summary.item_hash for it, summary in summaries if it.page is None}
        self.unmatched = {
            it.targets[language].path: count
            for it, summary in summaries
            if summary.strays
            for language, count in summary.strays.items()
        }
        # The synced folder owns these, so only their translations are offered.
        self.differing_pages = [
            it.name
            for it in (checkout.documents if self._mirror.pages else ())
            if (page := self._mirror.pages.get(it.name))
            and it.page is None
            and _lines(page) != _lines(it.source.read_if_there())
        ]
        request = wire.InitRequest(
            hashes,
            root_hash(hashes),
            context_hash(contexts),
            [entry.name for entry in contexts],
            complete=True,
            target_hashes={
                it.name: summary.target_hashes for it, summary in summaries if summary.target_hashes
            },
            git=git,
            force=force,
        )
        self.reply = reply = session.request("POST", "push/init", request, wire.InitReply)
        # A checkout with no source at all is more likely partial than emptied.
        self.removed = [name for name in reply.deleted_items if hashes and checkout.covers(name)]
        differing = {*reply.new_items, *reply.changed_items, *reply.new_targets, *reply.changed_targets}
        self.items = {
            it.name: ItemOffer(it, self._strings.get(it.name) or Strings.of(it, it.parse(self._mirror)))
            for it in checkout.documents
            if it.name in differing
        }
        for item in map(self.items.__getitem__, reply.new_items):
            item.blocks, item.is_new = item.strings.blocks, True
        for name, languages in reply.new_targets.items():
            self.items[name].translations = {
                code: self.items[name].strings.values[code] for code in languages
            }
        for batch in self._diff_batches():
            needs = session.request(
                "POST", "push/diff", wire.DiffRequest(reply.upload_id, items=batch), wire.DiffReply
            )
            for name, offered in batch.items():
                _take_needs(self.items[name], offered, needs.items[name])

    def _summary(self, document: Document) -> Summary:
        if summary := self._findings.get(document):
            return summary
        parsed = document.parse(self._mirror)
        self._strings[document.name] = strings = Strings.of(document, parsed)
        self._findings.put(document, parsed.contents, strings.summary)
        return strings.summary

    def mark_uncommitted(self, root: Path) -> None:
        """Tell the server which translations are only in the working tree, as they are after a pull."""
        modified = modified_files(root) if self.reply.changed_targets else set()
        for name, languages in self.reply.changed_targets.items():
            item = self.items[name]
            for language in languages:
                path, values = item.document.targets[language].path, item.translations[language]
                if not values or path not in modified:
                    continue
                with suppress(SynclineError):
                    contents = Contents(
                        item.document.read().source, {language: committed_content(root, path)}
                    )
                    committed = item.document.parse(self._mirror, contents).targets[language].values
                    for key in [
                        key for key in values if key in committed and committed[key].text != values[key].text
                    ]:
                        values[key] = replace(values[key], uncommitted=True)

    def _diff_batches(self) -> Iterator[dict[str, wire.ItemDigests]]:
        changed = set(self.reply.changed_items)
        batch: dict[str, wire.ItemDigests] = {}
        size = 0
        for name, item in self.items.items():
            # One list at a time, since an item in many languages can outgrow a request by itself.
            for language in [""] * (name in changed) + self.reply.changed_targets.get(name, []):
                digests = item.target_digests(language) if language else item.digests
                if batch and size + len(digests) > _DIGESTS_A_REQUEST:
                    yield batch
                    batch, size = {}, 0
                offered = batch.setdefault(name, wire.ItemDigests())
                if language:
                    offered.targets[language] = digests
                else:
                    offered.blocks = digests
                size += len(digests) + 10
        if batch:
            yield batch


def _values_hash(values: dict[str, Value]) -> str:
    return content_hash(msgspec.msgpack.encode([(key, it.text, it.draft) for key, it in values.items()]))[:16]


def _lines(data: bytes | None) -> list[bytes]:
    return (data or b"").splitlines()  # git may have changed the line ends


def _take_needs(item: ItemOffer, offered: wire.ItemDigests, needs: wire.ItemNeeds) -> None:
    if offered.blocks is not None:
        needed = set(needs.blocks)
        item.blocks = [b for b, d in zip(item.strings.blocks, item.digests, strict=True) if d in needed]
        item.replaced = needs.replaced
    for language, digests in offered.targets.items():
        needed, values = set(needs.targets[language]), item.strings.values[language].items()
        item.translations[language] = {k: v for (k, v), d in zip(values, digests, strict=True) if d in needed}
