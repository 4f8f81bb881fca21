"""`push/init` and `push/diff`: works out what the server lacks. Nothing is written."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from syncline.client.recipe.cache import Mirror, Summary
from syncline.client.recipe.checkout import Document
from syncline.client.recipe.git import committed_content, modified_files
from syncline.client.recipe.session import Session
from syncline.model.ancestry import GitCommit
from syncline.model.blocks import Block, digest, item_digest
from syncline.model.context import ContextEntry, context_hash
from syncline.model.errors import SynclineError
from syncline.model.hashes import root_hash
from syncline.model.translations import Value, shown_digest
from syncline.wire import blocks as wire

_DIGESTS_A_REQUEST = 150_000  # about 3 MB, well within Lambda's limit


@dataclass
class ItemOffer:
    document: Document
    cached: Summary | None
    # What the server lacks. `blocks` is None if the source has not changed.
    blocks: list[Block] | None = None
    is_new: bool = False
    replaced: list[str] = field(default_factory=list)
    translations: dict[str, dict[str, Value]] = field(default_factory=dict)

    @cached_property
    def digests(self) -> list[str]:
        return [block.digest for block in self.document.source.blocks]

    @cached_property
    def target_digests(self) -> dict[str, dict[str, str]]:
        """By language, then key."""
        return {
            language: {
                key: shown_digest(key, digest(value.text), value.draft)
                for key, value in target.values.items()
            }
            for language, target in self.document.targets.items()
            if target.data is not None
        }

    @cached_property
    def summary(self) -> Summary:
        document = self.document
        return self.cached or Summary(
            item_digest(document.format, document.rule.collection, document.source.blocks),
            {
                language: digest("".join(digests.values()))
                for language, digests in self.target_digests.items()
            },
            {language: target.strays for language, target in document.targets.items() if target.strays},
        )

    def target_hash(self, language: str) -> str:
        if any(value.uncommitted for value in self.translations.get(language, {}).values()):
            return "uncommitted"  # so that the file is compared again once it is committed
        return self.summary.target_hashes[language]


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
        known = session.cache.load_summaries()
        checkout = session.read_checkout(self._mirror, known)
        fingerprints = {document.name: document.fingerprint for document in checkout.documents}
        self.items = {it.name: ItemOffer(it, known.get(fingerprints[it.name])) for it in checkout.documents}
        summaries = {key: self.items[name].summary for name, key in fingerprints.items() if key}
        if summaries != known:
            session.cache.save_summaries(summaries)
        hashes = {name: item.summary.item_hash for name, item in self.items.items() if item.document.is_here}
        # The synced folder owns these, so only their translations are offered.
        self.differing_pages = [
            name
            for name in hashes
            if (page := self._mirror.pages.get(name))
            and _lines(page) != _lines(checkout.read(self.items[name].document.path))
        ]
        request = wire.InitRequest(
            hashes,
            root_hash(hashes),
            context_hash(contexts),
            [entry.name for entry in contexts],
            complete=True,
            target_hashes={
                name: item.summary.target_hashes
                for name, item in self.items.items()
                if item.summary.target_hashes
            },
            git=git,
            force=force,
        )
        self.reply = reply = session.request("POST", "push/init", request, wire.InitReply)
        # A checkout with no source at all is more likely partial than emptied.
        self.removed = [name for name in reply.deleted_items if hashes and checkout.covers(name)]
        for name in reply.new_items:
            self.items[name].blocks, self.items[name].is_new = self.items[name].document.source.blocks, True
        for name, languages in reply.new_targets.items():
            self.items[name].translations = {
                code: self.items[name].document.targets[code].values for code in languages
            }
        for batch in self._diff_batches():
            needs = session.request(
                "POST", "push/diff", wire.DiffRequest(reply.upload_id, items=batch), wire.DiffReply
            )
            for name, offered in batch.items():
                _take_needs(self.items[name], offered, needs.items[name])

    def mark_uncommitted(self, root: Path) -> None:
        """Tell the server which translations are only in the working tree, as they are after a pull."""
        modified = modified_files(root) if self.reply.changed_targets else set()
        for name, languages in self.reply.changed_targets.items():
            item = self.items[name]
            for language in languages:
                path, values = item.document.target_paths[language], item.translations[language]
                if not values or path not in modified:
                    continue
                with suppress(SynclineError):
                    committed = item.document.target(language, committed_content(root, path)).values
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
                digests = list(item.target_digests[language].values()) if language else item.digests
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


def _lines(data: bytes | None) -> list[bytes]:
    return (data or b"").splitlines()  # git may have changed the line ends


def _take_needs(item: ItemOffer, offered: wire.ItemDigests, needs: wire.ItemNeeds) -> None:
    if offered.blocks is not None:
        needed = set(needs.blocks)
        item.blocks = [
            b for b, d in zip(item.document.source.blocks, item.digests, strict=True) if d in needed
        ]
        item.replaced = needs.replaced
    for language in offered.targets:
        needed, values = set(needs.targets[language]), item.document.targets[language].values
        item.translations[language] = {
            k: values[k] for k, d in item.target_digests[language].items() if d in needed
        }
