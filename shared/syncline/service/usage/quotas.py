"""Whether a workspace may write. Reading, exporting and deleting never ask."""

from collections.abc import Callable

from syncline.model.errors import Code, Refusal
from syncline.service.projects import Projects, Workspace
from syncline.service.recent import remembered
from syncline.service.settings import Settings
from syncline.service.usage.figures import month_of
from syncline.service.usage.meter import Meter
from syncline.store.ports import Clock
from syncline.wire.project import FLAT
from syncline.wire.usage import Limits

_ASK = "ask the server's operator for more. See: syncline usage"


class Quotas:
    def __init__(self, clock: Clock, settings: Settings, projects: Projects, meter: Meter) -> None:
        self._clock = clock
        self._settings = settings
        self._projects = projects
        self._meter = meter
        # A refusal is raised, so it is never remembered: room that has been made can be used at once.
        self._recently_checked: Callable[[str], None] = remembered(clock, self.require_room)

    def limits(self, workspace: Workspace) -> Limits:
        """Its own, or else the server's. Anonymous projects have limits of another kind."""
        if workspace.slug == FLAT:
            return Limits()
        return Limits(
            **{
                name: getattr(self._settings, f"quota_{name}") if own is None else own
                for name, own in vars(workspace.quotas).items()
            }
        )

    def require_write(self, workspace: str) -> None:
        """`require_room` for a save. It reads the table only now and then."""
        self._recently_checked(workspace)

    def require_room(self, workspace: str, *, stored_bytes: int = 1, characters: int = 0) -> None:
        """For one more commit, with this much. A translation job asks before it pays."""
        limits = self._unless_suspended(workspace)
        if limits.stored_bytes is limits.commits is None and (limits.characters is None or not characters):
            return
        totals, month = self._meter.totals(workspace), month_of(self._clock.time())
        used, later = totals.used_in(month), "Wait for the next month"
        stored = totals.stored_at_end_of(month)
        _require(workspace, "stored bytes", limits.stored_bytes, stored, stored_bytes, "Delete a project")
        _require(workspace, "commits a month", limits.commits, used.commits, 1, later)
        _require(workspace, "characters a month", limits.characters, used.characters, characters, later)

    def require_project(self, workspace: str) -> None:
        """For one that is created, imported or claimed."""
        self.require_room(workspace)
        if (limit := self._unless_suspended(workspace).projects) is not None:
            _require(workspace, "projects", limit, len(self._projects.ids_in(workspace)), 1, "Delete one")

    def _unless_suspended(self, slug: str) -> Limits:
        workspace = self._projects.workspace(slug) or Workspace(slug)
        if (reason := workspace.suspended) is not None:
            raise Refusal(
                Code.FORBIDDEN,
                f"The workspace {slug} is suspended{reason and f' ({reason})'}. "
                "It can be read and exported, but not changed. Ask the server's operator.",
            )
        return self.limits(workspace)


def _require(workspace: str, what: str, limit: int | None, used: int, wanted: int, remedy: str) -> None:
    # `forbidden`, since every client knows it, keeps its edits, and does not try again at once.
    if wanted and limit is not None and used + wanted > limit:
        needs = f", and this needs {wanted:,} more" if wanted > 1 else ""
        raise Refusal(
            Code.FORBIDDEN,
            f"The workspace {workspace} has used {used:,} of its quota of {limit:,} {what}{needs}. "
            f"{remedy}, or {_ASK}",
        )
