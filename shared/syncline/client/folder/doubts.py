"""The files whose next change may not descend from their base. Such a change is sent as `unsure`."""

from collections.abc import Mapping

from msgspec.structs import replace

from syncline.client.folder.plan import Tracked, View
from syncline.model.changes import Change


class Doubts:
    def __init__(self, tracked: Mapping[str, Tracked]) -> None:
        self._tracked = tracked
        # The last run may have replaced or removed these, and stopped before it recorded that.
        self._bases = {path: it.base for path, it in tracked.items() if it.base not in (None, it.remote)}

    def note_moves(self, views: list[View]) -> None:
        """A file whose content turns up under another name may have moved, and another may take its place.

        If another device made the same move, that other file must not follow it as an edit.
        """
        near = {it.base for _, _, it in views}
        # Not every edit, since this takes a walk through all paths.
        hashes = {
            file.hash
            for _, file, it in views
            if file and file.hash != it.base and (not it.base or file.hash == it.remote or file.hash in near)
        }
        if hashes:
            bases = self._bases
            self._bases = {
                path: it.base
                for path, it in self._tracked.items()
                if it.base in hashes or (path in bases and bases[path] == it.base)
            }

    def marked(self, change: Change) -> Change:
        is_unsure = change.base and not change.moved_from and self._bases.get(change.path) == change.base
        return replace(change, unsure=True) if is_unsure else change
