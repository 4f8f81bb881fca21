"""Answers SimpleSync 1.0 messages."""

import base64
import re

from syncline.model.changes import Outcome
from syncline.model.errors import Code, Refusal
from syncline.model.hashes import content_hash
from syncline.service.accounts.grants import Caller
from syncline.service.core import Core
from syncline.service.live.client10 import Client10, push_file, refusals_among, timestamp
from syncline.service.live.files import files_among, key_of
from syncline.service.live.intake import Intake
from syncline.service.live.reconcile10 import Reconciliation
from syncline.service.live.sessions import Session, Sessions
from syncline.wire import live


class Version10:
    def __init__(self, core: Core, session: Session, caller: Caller) -> None:
        self._core = core
        self._session = session
        self._caller = caller

    def answer(self, request: live.Request10, at: int) -> None:
        """`at` is when the gateway received it."""
        match request:
            case live.SyncRequest():
                client = Client10(self._core, self._session, self._caller, request.client_id)
                client.spend_sync_request()
                Reconciliation(self._core, client, request, at).run()
            case live.ContentUpload():
                self._upload(request, at)
            case live.ContentRequest():
                self._serve(request)
            case live.Ack():
                if request.status == "ok" and request.message_id and (known := self._client()):
                    known.acknowledge(request.message_id, at)

    def _client(self) -> Client10 | None:
        """Only a `sync_request` says which client is on the connection."""
        client_id = Sessions(self._core).client_id(self._session)
        return Client10(self._core, self._session, self._caller, client_id) if client_id else None

    def _upload(self, request: live.ContentUpload, at: int) -> None:
        self._caller.require_write()
        intake = Intake(self._caller.project.file_limit(self._core.settings))
        intake.add(self._checked_content(request))
        client = self._client()
        announced = client.announced(request.hash) if client else []
        if client is None or not any(request.hash in (held.pending, held.base) for held in announced):
            raise Refusal(Code.NOT_FOUND, "No sync_request has announced this hash. Send one, then upload.")
        changes = [held.change_to(request.hash, at) for held in announced if held.pending == request.hash]
        outcomes = client.commit(changes, intake)
        for refusal in (refusals := refusals_among(outcomes)):
            client.send(live.Error.of(refusal, request.message_id))
        if not refusals:
            client.send(live.Ack("ok", message_id=request.message_id))
        for outcome in outcomes:
            self._push_result(client, outcome, request.hash, at)

    def _push_result(self, client: Client10, outcome: Outcome, uploaded: str, at: int) -> None:
        with client.stream.head() as tree:
            original, result = (
                tree.get(key_of(path)) for path in (outcome.path, outcome.now_at or outcome.path)
            )
        if original and outcome.result == "conflict":
            client.tell_conflict(client.held(outcome.path), original, uploaded, timestamp(at))
        # The copy goes first: the push after it overwrites the client's own version.
        for entry in filter(None, dict.fromkeys((result, original))):
            client.push(entry, only_if_new=True)

    def _checked_content(self, request: live.ContentUpload) -> bytes:
        try:
            # Some encoders wrap their lines.
            content = base64.b64decode(re.sub(r"[\r\n]", "", request.content), validate=True)
        except ValueError as error:
            raise Refusal(Code.BAD_REQUEST, "content is not valid base64.") from error
        if len(content) > (limit := self._caller.project.file_limit(self._core.settings)):
            raise Refusal(Code.TOO_LARGE, f"Content of {len(content)} bytes is over the limit of {limit}.")
        if content_hash(content) != request.hash:
            raise Refusal(Code.HASH_MISMATCH, f"The content's hash is {content_hash(content)}.")
        return content

    def _serve(self, request: live.ContentRequest) -> None:
        with self._core.store.stream(self._session.project, self._session.stream).head() as tree:
            entries = files_among(tree.holding(request.hash))
        if not entries:
            raise Refusal(Code.NOT_FOUND, "No file holds this hash.")
        if (client := self._client()) is None:
            for entry in entries:
                push_file(self._core, self._session, entry)
        elif sum(client.push(entry, only_if_new=False) for entry in entries) == 0:
            raise Refusal(
                Code.NOT_FOUND, "You changed the file that holds this hash. Upload that change first."
            )
