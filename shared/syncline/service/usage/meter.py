"""Counts each commit exactly once.

A stream has one row, its mark: the last commit counted, and the totals up to it. One conditional put moves
both. So a record that repeats or comes late finds nothing to count, and the commits whose records were
skipped or lost are read from the log.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from syncline.model.blocks import digest
from syncline.service.projects import Project, Projects
from syncline.service.recent import remembered
from syncline.service.usage.figures import NOTHING, Figures, month_of
from syncline.store.documents import Documents
from syncline.store.encoding import dump
from syncline.store.forks import MAIN_STREAM, Store
from syncline.store.log import Log
from syncline.store.ports import Ports
from syncline.store.records import Commit, Payload
from syncline.wire.project import FLAT
from syncline.wire.usage import KEPT_MONTHS

_PAGE = 500
_KEPT_SECONDS = KEPT_MONTHS * 31 * 24 * 3600


class Mark(Struct, frozen=True, omit_defaults=True):
    """It outlives its project, so it holds digests and no names."""

    project: str
    stream: str
    version: int = 0
    stored_bytes: int = 0
    months: dict[str, Figures] = field(default_factory=dict)  # few enough to stay one write unit
    deleted_in: str = ""  # a month

    @property
    def key(self) -> str:
        return f"{self.project}#{self.stream}"

    def plus(self, version: int, month: str, used: Figures) -> "Mark":
        months = self.months | {month: self.months.get(month, NOTHING) + used}
        return replace(
            self,
            version=version,
            stored_bytes=self.stored_bytes + used.added_bytes,
            months=dict(sorted(months.items())[-KEPT_MONTHS:]),
        )

    def stored_at_end_of(self, month: str) -> int:
        if self.deleted_in and self.deleted_in <= month:
            return 0
        return self.stored_bytes - sum(used.added_bytes for it, used in self.months.items() if it > month)


class Totals:
    def __init__(self, marks: list[Mark], projects: list[str]) -> None:
        self._marks = marks
        self.projects = projects

    def used_in(self, month: str) -> Figures:
        return sum((mark.months[month] for mark in self._marks if month in mark.months), NOTHING)

    def stored_at_end_of(self, month: str) -> int:
        return sum(mark.stored_at_end_of(month) for mark in self._marks)


class Meter:
    def __init__(self, ports: Ports, projects: Projects, store: Store) -> None:
        self._ports = ports
        self._projects = projects
        self._store = store
        self._recently_read = remembered(ports.clock, projects.get)

    def project(self, id: str) -> Project | None:
        """As it was lately."""
        return self._recently_read(id)

    def count(self, project_id: str, stream: str, commit: Commit, notices: Figures) -> None:
        """Count up to this commit. `notices` is what telling the listeners of one commit takes."""
        if (project := self.project(project_id)) is None:
            return  # `close` counts the rest

        def advance(mark: Mark) -> Mark:
            if commit.version <= mark.version:
                return mark
            is_next = commit.version == mark.version + 1
            commits = [commit] if is_next else self._log(project_id, stream).own_after(mark.version, _PAGE)
            return _counted(mark, commits, notices)

        self._advance(project.workspace, _start(project_id, stream), advance, until=commit.version)
        if project.workspace == FLAT and (now := self._projects.get(project_id)) and now.workspace != FLAT:
            self.settle(now)  # it has been claimed

    def settle(self, project: Project) -> None:
        """Count whatever the feed has not. A claimed project is counted anew, from its first commit."""
        self._catch_up(project.workspace, project.id)
        if project.workspace != FLAT:
            for mark in self._marks_of(FLAT, project.id):
                self._marks(FLAT).delete(mark.key)

    def begin_at(self, project: Project, heads: dict[str, int], stored_bytes: int) -> None:
        """For an import, before anyone can write to it. Its commits were made, and paid for, elsewhere."""
        for stream, version in heads.items():
            used = Figures(added_bytes=stored_bytes if stream == MAIN_STREAM else 0)
            mark = _start(project.id, stream).plus(version, self._month(), used)
            self._marks(project.workspace).create(mark.key, mark)

    def close(self, workspace: str, project: str) -> None:
        """For a deleted project, before its log goes. Its bytes stop counting, and the rest stays."""
        self._catch_up(workspace, project)
        month, expires = self._month(), int(self._ports.clock.time()) + _KEPT_SECONDS
        for mark in self._marks_of(workspace, project):
            self._marks(workspace).update(
                mark.key,
                mark,
                lambda held: replace(held, deleted_in=held.deleted_in or month),
                expires=expires,
            )

    def totals(self, workspace: str) -> Totals:
        """Two queries, at any number of projects."""
        marks, ids = self._marks(workspace).all(), self._projects.ids_in(workspace)
        # A project's bytes are free as soon as it is deleted, though the worker has yet to close its marks.
        present, month = set(map(digest, ids)), self._month()
        return Totals(
            [it if it.project in present else replace(it, deleted_in=it.deleted_in or month) for it in marks],
            ids,
        )

    def stored_by(self, project: Project) -> int:
        return sum(mark.stored_bytes for mark in self._marks_of(project.workspace, project.id))

    def _catch_up(self, workspace: str, project: str) -> None:
        def catch_up(stream: str) -> None:
            log = self._log(project, stream)
            self._advance(
                workspace,
                _start(project, stream),
                lambda mark: _counted(mark, log.own_after(mark.version, _PAGE), NOTHING),
                until=log.own_head(),
            )

        list(self._ports.each(catch_up, [fork.name for fork in self._store.forks(project)]))

    def _advance(self, workspace: str, start: Mark, step: Callable[[Mark], Mark], until: int) -> None:
        """A page at a time, so that a long way can be resumed."""

        def unless_done(mark: Mark) -> Mark:
            return mark if mark.deleted_in or mark.version >= until else step(mark)

        before, reached = -1, 0
        while before < reached < until:
            before, reached = reached, self._marks(workspace).update(start.key, start, unless_done).version

    def _marks_of(self, workspace: str, project: str) -> list[Mark]:
        return self._marks(workspace).under(f"{digest(project)}#")

    def _marks(self, workspace: str) -> Documents[Mark]:
        return Documents(self._ports.table, f"marks#{workspace}", Mark)

    def _log(self, project: str, stream: str) -> Log:
        return Log(self._ports, project, stream)

    def _month(self) -> str:
        return month_of(self._ports.clock.time())


def _start(project: str, stream: str) -> Mark:
    return Mark(digest(project), digest(stream))


def _counted(mark: Mark, commits: Iterable[Commit], notices: Figures) -> Mark:
    for commit in commits:
        expense = commit.payload.expense if isinstance(commit.payload, Payload) else commit.expense
        used = Figures(1, expense.stored_bytes + len(dump(commit)), expense.characters)
        mark = mark.plus(commit.version, month_of(commit.time / 1000), used + notices)
    return mark
