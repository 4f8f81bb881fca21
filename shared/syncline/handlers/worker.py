"""The queue's consumer. A job with much code of its own imports it when it first runs."""

from typing import Any

from aws_lambda_powertools.utilities.batch import EventType
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from syncline.handlers.batches import run_batch
from syncline.handlers.live import errors_posted
from syncline.service.archive.deletion import purge
from syncline.service.blocks.ingest import ingest
from syncline.service.core import Core
from syncline.service.jobs import (
    FollowPages,
    HandleMessage,
    IngestPush,
    PurgeProject,
    PushToListeners,
    ReviewConnections,
    Translate,
    WatchImport,
    WriteCheckpoint,
    parse_job,
)
from syncline.service.live.broadcast import push_to_listeners
from syncline.service.live.door import handle_queued
from syncline.service.live.sessions import Sessions
from syncline.service.projects import Project


class WorkerHandler:
    def __init__(self, core: Core) -> None:
        self._core = core

    def __call__(self, event: dict[str, Any], _context: object) -> PartialItemFailureResponse:
        failures = run_batch(EventType.SQS, event, self._run)
        self._core.traffic.flush()
        return failures

    def _run(self, record: SQSRecord) -> None:
        match job := parse_job(record.body):
            case HandleMessage():
                with errors_posted(self._core, job.connection, job.text, record.message_id):
                    handle_queued(self._core, job)
            case ReviewConnections():
                Sessions(self._core).review_workspace(job.workspace)
            case PurgeProject():
                purge(self._core, job)
            case WatchImport():
                from syncline.service.archive.importing import Import

                Import(self._core, job.project).watch()
            case _:
                # A job can outlive its project.
                if project := self._core.projects.get(job.project):
                    self._run_in(project, job)

    def _run_in(
        self, project: Project, job: Translate | FollowPages | IngestPush | WriteCheckpoint | PushToListeners
    ) -> None:
        match job:
            case Translate():
                from syncline.service.translate.job import run_job

                run_job(self._core, project, job)
            case FollowPages():
                from syncline.service.pages.job import follow_pages

                follow_pages(self._core, project, job)
            case IngestPush():
                ingest(self._core, project, self._core.store.stream(job.project, job.stream))
            case WriteCheckpoint():
                self._core.store.stream(job.project, job.stream).write_checkpoint()
            case PushToListeners():
                push_to_listeners(self._core, job)
