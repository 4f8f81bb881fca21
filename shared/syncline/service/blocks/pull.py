"""Pages of what changed after a cursor.

A push that lands between two pages moves its items behind the cursor's place, so a client that reads
to the end has all of that push.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Raw

from syncline.model.errors import Code, Refusal
from syncline.model.paths import ATTACHMENT_TYPES, file_type
from syncline.service.blocks import cursors
from syncline.service.blocks.content import Content, subject_of
from syncline.service.blocks.cursors import Place
from syncline.service.blocks.memo import Memo
from syncline.service.blocks.rows import Changes, block_rows, media_row
from syncline.service.live.files import files_among
from syncline.store.records import Entry
from syncline.wire.packs import in_groups

# A page ends once it passes this, so it holds under two parts. Lambda's reply can be 6 MB, escaped.
_PART_BYTES = 1_500_000
_MAX_MEDIA = 2000


class PullQuery(NamedTuple):
    cursor: int
    limit: int
    locales: list[str]
    changes_since: int | None  # our client's first cursor, if it wants only what changed
    pages: bool = False  # `kapi` fails on an item that its checkout lacks


class _Backlog(NamedTuple):
    """All that changed from some commit on."""

    locales: list[str]
    places: list[Place]  # in order
    attachments: list[Entry]


_BACKLOGS = Memo[_Backlog]()


def pull(content: Content, query: PullQuery) -> bytes:
    log = content.stream.log
    known = cursors.place_of(log, query.cursor, query.locales)
    start = known or Place(1)
    first = cursors.place_of(log, query.changes_since or 0, query.locales) or Place(1)
    question = content.tree.hash, start.version, query.pages, *query.locales
    locales, places, attachments = _BACKLOGS.get(question, lambda: _backlog(content, start.version, query))
    places = places[bisect_left(places, start._replace(part=0)) :]

    rows: list[bytes] = []
    size, end = 0, None
    for place, part in _parts(content, places, start, locales, first.version - 1, query):
        if rows and (len(rows) >= query.limit or size >= _PART_BYTES):
            end = place
            break
        rows += part
        size += sum(map(len, part))

    # Those that the live door committed within this page's stretch of the log.
    media = [entry for entry in attachments if end is None or entry.version < end.version][-_MAX_MEDIA:]
    if end:
        cursor = cursors.mid_pull(log, end)
    elif places or media or start.item or (known is None and content.tree.version):
        cursor = cursors.finished(log, content.tree.version, query.locales)
    else:
        cursor = query.cursor if known else 0
    collections = content.context().collections
    return msgspec.json.encode(
        {
            "cursor": cursor,
            "has_more": end is not None,
            "blocks": [] if query.changes_since is not None else list(map(Raw, rows)),
            "changes": [] if query.changes_since is None else list(map(Raw, rows)),
            "reset": known is None,
            "media": [Raw(media_row(entry)) for entry in media] if query.changes_since is None else [],
            "contexts": [collections[name].entry() for name in sorted(collections)],
        }
    )


def list_blocks(content: Content, item: str | None, offset: int, limit: int) -> bytes:
    rows: list[bytes] = []
    locales = content.locales()
    for name in content.preloading([item] if item else content.item_names(), locales):
        rows += block_rows(content, name, locales, slice(offset, offset + limit - len(rows)))
        offset = max(0, offset - len(content.item(name).blocks))
        if sum(map(len, rows)) > 3 * _PART_BYTES:
            raise Refusal(Code.TOO_LARGE, "These blocks do not fit one reply. Lower the limit.")
        if len(rows) == limit:
            break
    return b"[" + b",".join(rows) + b"]"


def _backlog(content: Content, version: int, query: PullQuery) -> _Backlog:
    # `de` also brings `de;tone=formal`.
    locales = [
        v for v in content.locales() if not query.locales or {v, v.partition(";")[0]} & {*query.locales}
    ]
    entries, latest = content.tree.since(version - 1), {}
    for entry in entries:
        if (subject := subject_of(entry.key)) and (not subject[1] or subject[1] in locales):
            latest[subject[0]] = entry.version
    places = [Place(last, name) for name, last in latest.items() if query.pages or not content.is_page(name)]
    attachments = [it for it in files_among(entries) if it.blob and file_type(it.key) in ATTACHMENT_TYPES]
    return _Backlog(locales, sorted(places), attachments)


def _parts(
    content: Content, places: list[Place], start: Place, locales: list[str], since: int, query: PullQuery
) -> Iterator[tuple[Place, list[bytes]]]:
    is_whole = query.changes_since is None
    changes, listed = Changes(content, locales, since, query.pages), [place.item for place in places]
    names = content.preloading(listed, locales) if is_whole else content.preloading_keys(listed, changes.keys)
    for place, name in zip(places, names, strict=True):
        rows = block_rows(content, name, locales) if is_whole else changes.rows(name)
        for number, part in enumerate(in_groups(rows, _PART_BYTES)):
            if number == cursors.MAX_PARTS:
                raise Refusal(
                    Code.TOO_LARGE, f"{name} is too large to pull at once. Ask for fewer languages."
                )
            if (here := Place(place.version, name, number)) >= start:
                yield here, part
