"""Who changed what, a page at a time."""

from typing import NamedTuple

from syncline.model.blocks import Item, source_key
from syncline.model.errors import Code, Refusal
from syncline.model.translations import Translations
from syncline.service.blocks.accepted import INGESTION, PENDING
from syncline.service.blocks.content import Content, item_key
from syncline.service.history import differences
from syncline.service.history.subjects import Subject, checked_path, subject, within
from syncline.service.history.trail import Commits, Cursor, Trail, Written
from syncline.store.records import Entry
from syncline.wire.history import Action, Difference, HistoryPage, PathChange, Revision

_LISTED_CHANGES = 200  # of one commit
_EXAMINED_COMMITS = 1000  # by one request
_WINDOW = 32


class HistoryQuery(NamedTuple):
    path: str
    key: str | None
    locale: str | None
    with_diffs: bool
    cursor: str | None
    limit: int


def history(content: Content, query: HistoryQuery) -> HistoryPage:
    return _Pager(content, query._replace(path=checked_path(query.path))).page()


class _Pager:
    def __init__(self, content: Content, query: HistoryQuery) -> None:
        self._content = content
        self._query = query
        self._allowance = differences.Allowance()
        head = content.tree.version
        cursor = Cursor.decode(query.cursor, head) if query.cursor else Cursor(head + 1)
        self._is_whole_log = not query.path and query.key is None and query.locale is None
        self._string_keys = cursor.string_keys
        ahead = cursor.ahead
        if ahead is None:
            ahead = [(max(cursor.before - 1, 0), "")] if self._is_whole_log else self._heads()
        is_dense = self._is_whole_log or (len(ahead) > 1 and query.key is None)
        self._commits = Commits(content.stream, _WINDOW if is_dense else 1)
        self._trail = Trail(self._commits, ahead)
        while self._trail.version >= max(cursor.before, 1):
            self._trail.step()

    def page(self) -> HistoryPage:
        revisions: list[Revision] = []
        for _ in range(_EXAMINED_COMMITS):
            if not self._trail.version or len(revisions) == self._query.limit or self._allowance.is_spent:
                break
            if revision := self._next_of_paths() if self._query.key is None else self._next_of_string():
                revisions.append(revision)
        version = self._trail.version
        cursor = Cursor(version + 1, self._trail.ahead, self._string_keys)
        return HistoryPage(revisions, cursor.encode() if version else None)

    def _heads(self) -> list[tuple[int, str]]:
        path, key, locale = self._query.path, self._query.key, self._query.locale
        found = within(self._content.tree.since(0), {path})
        if key is not None:
            items = {about.path: entry for entry, about in found if about.kind == "source"}
            if path not in items:
                self._content.preload_entries(items.values())
                items = {name: entry for name, entry in items.items() if self._has_key(name, key)}
            found = [(entry, about) for entry, about in found if about.kind != "file" and about.path in items]
        if locale is not None:
            found = [(entry, about) for entry, about in found if about.locale == locale]
        if not found:
            what = [f"the key {key}"] * (key is not None) + [path] * bool(path) + [f"{locale}"] * bool(locale)
            raise Refusal(
                Code.NOT_FOUND,
                f"The stream {self._content.stream.fork.name} has no history of {' in '.join(what)}. "
                "Check the spelling. Translations go by the path of their source file.",
            )
        return [(entry.version, entry.key) for entry, _ in found]

    def _has_key(self, name: str, key: str) -> bool:
        item = self._content.item(name)
        return source_key(key, {block.key for block in (*item.blocks, *item.retired)}) is not None

    def _next_of_paths(self) -> Revision | None:
        if self._is_whole_log:
            written, _ = self._trail.take()
            self._trail.add(written.commit.version - 1, "")
            entries = list(written.entries.values())
        else:
            written, entries = self._trail.step()
        # A rename is told once, under its new name.
        moved = {
            old.key: key for key, old in written.origins.items() if not old.blob and key in written.entries
        }
        told = {key: written.entries[key] for key in (moved.get(entry.key, entry.key) for entry in entries)}
        subjects = sorted((about, key) for key, entry in told.items() if (about := subject(entry)))
        changes = [self._change(written, told[key], about) for about, key in subjects[:_LISTED_CHANGES]]
        return self._revision(written, changes, len(subjects))

    def _change(self, written: Written, entry: Entry, about: Subject) -> PathChange:
        moved_from = _moved_from(written, entry)
        action = "renamed" if moved_from else _action(entry)
        change = PathChange(about.kind, about.path, action, about.locale, moved_from)
        self._allowance.spend(change.path, change.moved_from or "")
        if not self._query.with_diffs or about.kind == "context":
            return change
        if self._allowance.is_spent:
            change.diff = Difference(note="Too many to compare at once: ask for this path's history")
            return change
        old = self._commits.entry(*written.before(entry))
        if about.kind == "file":
            change.diff = differences.of_files(self._content, old, entry)
        else:
            change.diff = differences.of_strings(self._strings(old, about), self._strings(entry, about))
        self._allowance.spend(*change.diff.lines, reads=1)
        return change

    def _next_of_string(self) -> Revision | None:
        written, entries = self._trail.take()
        changes, earlier_keys = [], {}
        for entry in sorted(entries, key=lambda entry: entry.key):
            if (about := subject(entry)) is None or about.kind not in ("source", "translations"):
                continue
            key = self._string_keys.get(about.path, self._query.key or "")
            self._allowance.spend(reads=1)
            if last := self._last_changed_earlier(entry, about, key):
                self._trail.add(last, entry.key)
                continue
            self._trail.follow(written, entry)
            moved_from, old_key = _moved_from(written, entry), self._key_before(written, about.path, key)
            if old_key != self._query.key or about.path in self._string_keys:
                earlier_keys[moved_from or about.path] = old_key
            old = self._strings(self._commits.entry(*written.before(entry)), about, old_key)
            new = self._strings(entry, about, key)
            if old != new or (moved_from and new):
                action: Action = "modified" if old and new else "added" if new else "deleted"
                action = "renamed" if moved_from else action
                diff = differences.of_strings(old, new)
                self._allowance.spend(about.path, *diff.lines)
                changes.append(PathChange(about.kind, about.path, action, about.locale, moved_from, diff))
        self._string_keys |= earlier_keys
        return self._revision(written, changes, len(changes))

    def _key_before(self, written: Written, item: str, key: str) -> str:
        """A new key with the text of one that left in the same commit is that key, renamed."""
        if (entry := written.entries.get(item_key(item))) is None:
            return key
        sides = (self._commits.entry(*written.before(entry)), entry)
        old, new = (self._strings(side, Subject("source", item)) for side in sides)
        if key in old or key not in new:
            return key
        return next((name for name, text in old.items() if text == new[key] and name not in new), key)

    def _last_changed_earlier(self, entry: Entry, about: Subject, key: str) -> int | None:
        """A translation names the commit that changed it, which spares reading those in between."""
        held = self._content.record_of(entry, Translations) if about.kind == "translations" else None
        version = held.by_key[key].version if held and key in held.by_key else 0
        return version if 0 < version < entry.version and self._commits.entry(version, entry.key) else None

    def _strings(self, entry: Entry | None, about: Subject, only: str | None = None) -> dict[str, list[str]]:
        if about.kind == "source":
            item = self._content.record_of(entry, Item)
            strings = {block.key: [block.text] for block in item.blocks} if item else {}
            only = only and (source_key(only, strings) or only)
        else:
            held = self._content.record_of(entry, Translations) or Translations()
            strings = {key: differences.described(value) for key, value in held.by_key.items()}
        return strings if only is None else {key: lines for key, lines in strings.items() if key == only}

    def _revision(self, written: Written, changes: list[PathChange], count: int) -> Revision | None:
        if not changes:
            return None
        commit, origin = written.commit, written.commit.origin
        if origin == INGESTION and (pending := written.entries.get(PENDING)):
            origin = self._commits.commit(pending.previous).origin
        return Revision(commit.version, commit.time, origin.user, origin.device_name, changes, count)


def _moved_from(written: Written, entry: Entry) -> str | None:
    about = subject(written.origins[entry.key]) if entry.key in written.origins else None
    return about.path if about else None


def _action(entry: Entry) -> Action:
    if entry.blob is None:
        return "deleted"
    had_left = any(version in (entry.previous, entry.version) for version, _ in entry.departures)
    return "added" if had_left or not entry.previous else "modified"
