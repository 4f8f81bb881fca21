"""Streams."""

from urllib.parse import unquote

from aws_lambda_powertools.event_handler import Response

from syncline.handlers.routes.branch import BranchRoutes
from syncline.handlers.routes.request import PROJECT
from syncline.service.streams.directory import Directory
from syncline.service.streams.merge import diff, merge
from syncline.wire.streams import MergeReply, MergeRequest, NewStream, StreamDiff, StreamEdit, StreamInfo

_STREAMS = f"{PROJECT}/streams"
_STREAM = f"{_STREAMS}/<stream>"


class StreamRoutes(BranchRoutes):
    def add_routes(self) -> None:
        app = self.app
        app.get(_STREAMS, summary="List the streams")(self.streams)
        app.post(_STREAMS, summary="Create a stream", status_code=201)(self.create)
        app.get(_STREAM, summary="A stream's settings")(self.stream)
        app.patch(_STREAM, summary="Change a stream's settings")(self.edit)
        app.delete(_STREAM, summary="Archive a stream", status_code=204)(self.archive)
        app.post(f"{_STREAM}/archive", summary="Archive a stream, as kapi does", status_code=204)(
            self.archive
        )
        app.post(f"{_STREAM}/restore", summary="Bring back an archived stream", status_code=204)(self.restore)
        app.get(f"{_STREAM}/diff", summary="What a merge would change in the parent")(self.diff)
        app.post(f"{_STREAM}/merge", summary="Merge into the parent, or from it")(self.merge)
        app.post(f"{_STREAM}/lock", summary="Refuse writes")(self.lock)
        app.post(f"{_STREAM}/unlock", summary="Accept writes again")(self.unlock)

    def streams(self, workspace: str, project: str, include_archived: bool = False) -> list[StreamInfo]:
        return self._directory(workspace, project).all(with_archived=include_archived)

    def create(self, workspace: str, project: str, request: NewStream) -> StreamInfo:
        return self._directory(workspace, project).create(request)

    def stream(self, workspace: str, project: str, stream: str) -> StreamInfo:
        return self._directory(workspace, project).get(unquote(stream))

    def edit(self, workspace: str, project: str, stream: str, request: StreamEdit) -> StreamInfo:
        return self._directory(workspace, project).edit(unquote(stream), request)

    def archive(self, workspace: str, project: str, stream: str) -> Response[str]:
        self._directory(workspace, project).set_archived(unquote(stream), True)
        return Response(204, body="")

    def restore(self, workspace: str, project: str, stream: str) -> Response[str]:
        self._directory(workspace, project).set_archived(unquote(stream), False)
        return Response(204, body="")

    def diff(self, workspace: str, project: str, stream: str) -> StreamDiff:
        return diff(self.branch(workspace, project, unquote(stream)))

    def merge(
        self, workspace: str, project: str, stream: str, request: MergeRequest | None = None
    ) -> MergeReply:
        return merge(self.branch(workspace, project, unquote(stream)), request or MergeRequest())

    def lock(self, workspace: str, project: str, stream: str) -> StreamInfo:
        return self._directory(workspace, project).lock(unquote(stream))

    def unlock(self, workspace: str, project: str, stream: str) -> StreamInfo:
        return self._directory(workspace, project).unlock(unquote(stream))

    def _directory(self, workspace: str, project: str) -> Directory:
        return Directory(self.core, self.caller(workspace, project))
