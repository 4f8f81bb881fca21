"""Lands the push that the log has accepted, as one commit.

The worker does this, and so does any request that would otherwise overtake the push. Whoever comes
second finds nothing pending.
"""

import msgspec
from msgspec.structs import replace

from syncline.model.blocks import digest
from syncline.model.carry import Succession
from syncline.model.context import reconcile
from syncline.model.translations import Translation, from_repository, from_source_file
from syncline.service.blocks.accepted import INGESTION, PENDING, AcceptedPush, TargetUpdate
from syncline.service.blocks.content import CONTEXT, Content, item_key, target_key
from syncline.service.core import Core
from syncline.service.projects import Project
from syncline.service.streams.lineage import REWOUND, Rewound
from syncline.service.voices import Voices
from syncline.store.encoding import StoreError
from syncline.store.records import Payload
from syncline.store.stream import Stream
from syncline.store.tree import Tree
from syncline.wire.blocks import ConflictReport, PushStatus
from syncline.wire.project import FLAT

_REPORTED_CONFLICTS = 100


def ingest(core: Core, project: Project, stream: Stream) -> None:
    def build(tree: Tree) -> Payload | None:
        pending = tree.get(PENDING)
        if pending is None or pending.blob is None:
            return None
        content, status = Content(stream, tree), PushStatus(str(pending.version), "completed", completed=1)
        try:
            push = content.read(PENDING, AcceptedPush)
            assert push
            _Landing(content, push, status).run(
                None if project.workspace == FLAT else Voices(core, project.workspace)
            )
        except StoreError as error:
            # Trying again cannot mend this, and the pushes behind it must not wait for ever.
            content, status = (
                Content(stream, tree),
                PushStatus(status.push_id, "failed", failed=1, reason=str(error)),
            )
        content.write(PENDING, None)
        return content.payload(msgspec.json.encode(status).decode())

    stream.commit(INGESTION, build)


class _Landing:
    def __init__(self, content: Content, push: AcceptedPush, status: PushStatus) -> None:
        self._content = content
        self._push = push
        self._status = status
        self._rewound = Rewound()

    def run(self, hub: Voices | None) -> None:
        content, push = self._content, self._push
        if push.contexts is not None:
            self._declare(hub)
        locales = content.locales()
        names = list(dict.fromkeys([*push.items, *push.targets]))
        content.preload(map(item_key, push.items))
        content.preload(
            target_key(name, locale)
            for name in names
            for locale in (locales if name in push.items else push.targets[name])
        )
        # A new item that is the same as a removed one is that file, renamed.
        renamed = {content.tag(item_key(name)): name for name in push.removed}
        for name in names:
            origin, succession = name, None
            if new := push.items.get(name):
                old = content.item(name)
                item = old.succeeded_by(new.format, new.collection, new.blocks)
                content.write(item_key(name), item, tag := item.digest)
                if push.may_rewind:
                    was_removed = content.tree.get(item_key(name)) is not None and not content.has(
                        item_key(name)
                    )
                    self._rewound.note_item(name, old, item, was_removed=was_removed)
                origin = name if old.blocks else renamed.get(tag, name)
                succession = Succession(old, item) if old.blocks or old.retired else None
            updates = push.targets.get(name, {})
            held = [locale for locale in locales if new and content.has(target_key(origin, locale))]
            for locale in dict.fromkeys([*held, *updates]):
                self._translate(name, origin, locale, succession, updates.get(locale) or TargetUpdate({}, {}))
        for name in push.removed:
            if name not in push.items and content.has(item_key(name)):
                content.write(item_key(name), None)
                self._rewound.removed_items.append(name)
        if push.may_rewind and self._rewound != Rewound():
            # Tagged, so that it is written even if it equals the last one: its version counts.
            content.write(REWOUND, self._rewound, self._status.push_id)

    def _declare(self, hub: Voices | None) -> None:
        entries, context = self._push.contexts or [], self._content.context()
        ids = {}
        for name in dict.fromkeys(entry.voice_profile for entry in entries if entry.voice_profile):
            if hub is None:
                break  # an anonymous project keeps only the structure
            # The push is accepted, so it is safe to tell the hub. Telling it twice changes nothing.
            voice = hub.save(name, self._push.voices[name]) if name in self._push.voices else hub.named(name)
            if voice:
                ids[name], context.voices[name] = voice.id, voice.profile
        self._status.collections = dict(reconcile(context, entries, ids))
        self._status.undeclared_collections = context.undeclared(entry.name for entry in entries)
        old = self._content.context()
        self._content.write(CONTEXT, context.succeeding(old))
        self._rewound.note_context(old, context)

    def _translate(
        self, name: str, origin: str, locale: str, succession: Succession | None, update: TargetUpdate
    ) -> None:
        content = self._content
        translations = content.translations(origin, locale)
        carried = dict(translations.by_key) if origin != name else {}
        if succession and origin == name:
            carried, translations = succession.apply(translations.by_key), succession.vacate(translations)
        by_key, version = translations.by_key, content.tree.version + 1

        def put(key: str, new: Translation) -> None:
            old = by_key.get(key)
            if old and len(new.conflicts) > len(old.conflicts):
                self._status.conflict_count += 1
                if len(self._status.conflicts) < _REPORTED_CONFLICTS:
                    self._status.conflicts.append(ConflictReport(name, locale, key))
            if old and self._push.may_rewind and digest(new.text) in old.past:
                self._rewound.translations.setdefault(target_key(name, locale), {})[key] = new.text
            if new != old or origin != name:
                by_key[key] = replace(new, version=version)

        for key, translation in carried.items():
            put(key, translation)
        for key, translation in update.embedded.items():
            put(key, from_source_file(by_key.get(key), translation))
        for key, value in update.shown.items():
            if key in translations.leftovers:
                if translations.is_leftover(key, value.text):
                    continue
                if not value.uncommitted:
                    del translations.leftovers[key]
            put(key, from_repository(by_key.get(key), value))
        unpaired = translations.unpaired if update.unpaired is None else update.unpaired
        translations.unpaired = tuple(key for key in unpaired if key not in update.shown)
        key = target_key(name, locale)
        content.write(key, translations, update.hash or content.tag(key) or "")
