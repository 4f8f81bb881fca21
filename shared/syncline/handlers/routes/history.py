"""History, restoring and conflicts."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query

from syncline.handlers.routes.branch import BranchRoutes
from syncline.handlers.routes.request import PROJECT
from syncline.service.history.conflicts import ConflictQuery, open_conflicts, settle
from syncline.service.history.past import deleted_files, file_content
from syncline.service.history.restore import restore
from syncline.service.history.revisions import HistoryQuery, history
from syncline.service.live.transfers import Transfers
from syncline.store.forks import MAIN_STREAM
from syncline.wire import history as wire


class HistoryRoutes(BranchRoutes):
    def add_routes(self) -> None:
        app = self.app
        app.get(f"{PROJECT}/history", summary="Who changed what, newest first")(self.history)
        app.get(f"{PROJECT}/history/content", summary="A file as it was at a version")(self.content)
        app.get(f"{PROJECT}/history/deleted", summary="List deleted files")(self.deleted)
        app.post(f"{PROJECT}/history/restore", summary="Bring files back, in a new commit")(self.restore)
        app.get(f"{PROJECT}/conflicts", summary="List open conflicts")(self.conflicts)
        app.post(f"{PROJECT}/conflicts/resolve", summary="Resolve one conflict")(self.resolve)

    def history(
        self,
        workspace: str,
        project: str,
        stream: str = MAIN_STREAM,
        path: str = "",
        key: str | None = None,
        locale: str | None = None,
        diff: bool = False,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 20,
    ) -> wire.HistoryPage:
        with self.branch(workspace, project, stream).read() as content:
            return history(content, HistoryQuery(path, key, locale, diff, cursor, limit))

    def content(
        self, workspace: str, project: str, path: str, stream: str = MAIN_STREAM, version: int | None = None
    ) -> wire.FileContent:
        branch = self.branch(workspace, project, stream)
        with branch.read() as content:
            return file_content(
                content, Transfers(self.core.ports.blobs, branch.caller.project.id), path, version
            )

    def deleted(
        self, workspace: str, project: str, stream: str = MAIN_STREAM, path: str = "", cursor: str = ""
    ) -> wire.DeletedPage:
        with self.branch(workspace, project, stream).read() as content:
            return deleted_files(content, path, cursor)

    def restore(self, workspace: str, project: str, request: wire.Restore) -> wire.RestoreReply:
        return restore(self.branch(workspace, project, request.stream), request)

    def conflicts(
        self,
        workspace: str,
        project: str,
        stream: str = MAIN_STREAM,
        path: str = "",
        key: str | None = None,
        locale: str | None = None,
        cursor: str = "",
    ) -> wire.ConflictPage:
        with self.branch(workspace, project, stream).read() as content:
            return open_conflicts(content, ConflictQuery(path, key, locale, cursor))

    def resolve(self, workspace: str, project: str, request: wire.Settlement) -> wire.Settled:
        return wire.Settled(settle(self.branch(workspace, project, request.stream), request))
