"""Typed records in the table, outside any log."""

import secrets
from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from syncline.store.encoding import dump, load
from syncline.store.ports import ABSENT, Row, Table


class SingleUse(Struct, frozen=True, kw_only=True):
    used_by: str = ""  # a random mark of whoever spent it


T = TypeVar("T")
S = TypeVar("S", bound=SingleUse)
D = TypeVar("D")


class Documents(Generic[T]):
    """The records of one partition."""

    def __init__(self, table: Table, partition: str, kind: type[T]) -> None:
        self._table = table
        self._partition = partition
        self._kind = kind

    def get(self, key: str) -> T | None:
        row = self._table.get(self._partition, key)
        return load(row.data, self._kind) if row else None

    def all(self, *, start: str = "", limit: int | None = None) -> list[T]:
        rows = self._table.query(self._partition, start=start, limit=limit)
        return [load(row.data, self._kind) for row in rows]

    def under(self, prefix: str) -> list[T]:
        """Those whose keys begin with `prefix`."""
        limit = 8
        while True:
            rows = self._table.query(self._partition, start=prefix, limit=limit)
            if len(rows) < limit or not rows[-1].key.startswith(prefix):
                return [load(row.data, self._kind) for row in rows if row.key.startswith(prefix)]
            limit *= 8

    def put(self, key: str, record: T, *, expires: int | None = None) -> None:
        self._table.put(Row(self._partition, key, dump(record), expires=expires))

    def create(self, key: str, record: T, *, expires: int | None = None) -> bool:
        return self._table.put(Row(self._partition, key, dump(record), expires=expires), if_revision=ABSENT)

    def update(
        self, key: str, default: D, change: Callable[[T | D], T | D], *, expires: int | None = None
    ) -> T | D:
        """Apply `change` atomically. It runs again if another writer came between."""
        while True:
            row = self._table.get(self._partition, key)
            old: T | D = load(row.data, self._kind) if row else default
            revision = row.revision if row else ABSENT
            new = change(old)
            if new == old or self._table.put(
                Row(self._partition, key, dump(new), revision + 1, expires), if_revision=revision
            ):
                return new

    def spend(self: "Documents[S]", key: str, *, expires: int | None) -> S | None:
        """The record, for the first caller only."""
        me = secrets.token_hex(8)
        held = self.update(
            key, None, lambda it: replace(it, used_by=it.used_by or me) if it else None, expires=expires
        )
        return held if held and held.used_by == me else None

    def delete(self, key: str) -> None:
        self._table.delete(self._partition, key)
