"""What follows a commit. Commits arrive at least once, and in any order."""

import logging

import msgspec

from syncline.service.blocks.accepted import INGESTION
from syncline.service.core import Core
from syncline.service.jobs import WriteCheckpoint, enqueue
from syncline.service.live.broadcast import broadcast
from syncline.service.pages.trigger import after_commit
from syncline.service.streams.state import copy_settings
from syncline.store.checkpoints import INTERVAL
from syncline.store.log import Logged, stream_of
from syncline.store.records import Payload
from syncline.wire.blocks import PushStatus

# A bulk upload comes as a run of large commits. One checkpoint after the run serves them all.
_BULK_CHECKPOINT_DELAY = 30

_log = logging.getLogger(__name__)


def on_commit(core: Core, partition: str, data: bytes) -> None:
    project, stream = stream_of(partition)
    logged = Logged.of(data)
    notices = broadcast(core, project, stream, logged)
    if isinstance(logged.commit.payload, Payload):
        copy_settings(core.store, project, stream, logged.commit.payload)
    if logged.commit.origin == INGESTION:
        status = msgspec.json.decode(
            core.store.stream(project, stream).log.payload(logged.commit).answer, type=PushStatus
        )
        event = {"project": project, "stream": stream, "push_id": status.push_id, "status": status.status}
        _log.info("push.completed", extra=event | {"undeclared_collections": status.undeclared_collections})
    if logged.commit.version % INTERVAL == 0:
        enqueue(core.ports.queue, WriteCheckpoint(project, stream))
    elif isinstance(logged.commit.payload, str):
        enqueue(core.ports.queue, WriteCheckpoint(project, stream), delay=_BULK_CHECKPOINT_DELAY)
    after_commit(core, project, stream, logged.commit)
    core.meter.count(project, stream, logged.commit, notices)  # last, since nobody waits for it
