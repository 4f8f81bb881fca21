"""When the follow-up job is asked for. The feed runs this, so it reads and parses nothing."""

from collections.abc import Iterable

from syncline.model.pages import is_markdown
from syncline.service.blocks.accepted import INGESTION
from syncline.service.core import Core
from syncline.service.jobs import FollowPages, enqueue
from syncline.service.live.files import files_among
from syncline.service.projects import Project
from syncline.service.streams.state import STATE
from syncline.store.records import Commit, Entry, Payload

_SETTINGS_SECONDS = 25  # the feed may go by a project's old settings for a little less than this


def after_commit(core: Core, project_id: str, stream: str, commit: Commit) -> None:
    project = core.meter.project(project_id)
    if project and project.targets and _may_concern_pages(commit):
        job = FollowPages(project_id, stream, commit.version)
        enqueue(core.ports.queue, job, delay=core.settings.page_delay_seconds)


def after_settings(core: Core, old: Project, new: Project) -> None:
    if new.targets and (old.languages, old.auto_translate) != (new.languages, new.auto_translate):
        for fork in core.store.forks(new.id):
            for delay in (0,) if old.targets else (0, _SETTINGS_SECONDS):
                enqueue(core.ports.queue, FollowPages(new.id, fork.name), delay=delay)


def has_markdown(entries: Iterable[Entry]) -> bool:
    return any(is_markdown(entry.key) for entry in files_among(entries))


def _may_concern_pages(commit: Commit) -> bool:
    if commit.origin == INGESTION:  # a push may have given up a name that a live file has too
        return True
    if not isinstance(commit.payload, Payload):
        return bool(commit.origin.user)  # the server's own jobs have no user, and write no files
    entries = commit.payload.entries
    return has_markdown(entries) or any(entry.key == STATE for entry in entries)  # a lock may be gone
