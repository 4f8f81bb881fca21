"""Push and pull."""

from typing import Annotated, Any
from urllib.parse import unquote

from aws_lambda_powertools.event_handler.openapi.params import Path, Query

from syncline.handlers.routes.request import PROJECT, Routes
from syncline.service.blocks.door import BlockDoor
from syncline.service.blocks.pull import PullQuery
from syncline.wire import blocks as wire

_SYNC = f"{PROJECT}/sync/<stream>"


class DoorRoutes(Routes):
    def door(self, workspace: str, project: str, stream: str) -> BlockDoor:
        return BlockDoor(self.core, self.caller(workspace, project), unquote(stream))


class SyncRoutes(DoorRoutes):
    def add_routes(self) -> None:
        app = self.app
        app.post(f"{_SYNC}/push/init", summary="Which items does the server lack?")(self.init)
        app.post(f"{_SYNC}/push/diff", summary="Which blocks does the server lack?")(self.diff)
        app.put(f"{_SYNC}/push/chunks/<upload_id>/<index>", summary="Upload a protobuf SyncChunk")(self.chunk)
        app.post(f"{_SYNC}/push/commit", summary="Have the push accepted", status_code=202)(self.commit)
        app.get(f"{_SYNC}/status", summary="Has a push landed?")(self.status)
        page: Any = {
            200: {"description": "A page", "content": {"application/json": {"model": wire.PullReply}}}
        }
        app.get(f"{_SYNC}/pull", summary="What changed after a cursor", responses=page)(self.pull)
        app.get(f"{_SYNC}/blocks", summary="List blocks with their translations")(self.blocks)
        app.put(f"{_SYNC}/translations", summary="Write one translation")(self.translate)

    def init(self, workspace: str, project: str, stream: str, request: wire.InitRequest) -> wire.InitReply:
        return self.door(workspace, project, stream).init(request)

    def diff(self, workspace: str, project: str, stream: str, request: wire.DiffRequest) -> wire.DiffReply:
        return self.door(workspace, project, stream).diff(request)

    def chunk(
        self,
        workspace: str,
        project: str,
        stream: str,
        upload_id: str,
        index: Annotated[int, Path(ge=0, lt=10**6)],
    ) -> dict[str, str]:
        self.door(workspace, project, stream).put_chunk(upload_id, index, self.body())
        return {"status": "stored"}

    def commit(
        self, workspace: str, project: str, stream: str, request: wire.CommitRequest
    ) -> wire.CommitReply:
        return self.door(workspace, project, stream).commit(request)

    def status(
        self, workspace: str, project: str, stream: str, push_id: Annotated[str, Query(min_length=1)]
    ) -> wire.PushStatus:
        return self.door(workspace, project, stream).status(push_id)

    def pull(
        self,
        workspace: str,
        project: str,
        stream: str,
        cursor: int = 0,
        limit: Annotated[int, Query(ge=0)] = 1000,
        locales: Annotated[list[str] | None, Query(description="Separated by commas")] = None,
        changes_since: int | None = None,
        pages: Annotated[bool, Query(description="Also the items made from live files")] = False,
    ) -> Any:
        wanted = sorted({name.strip() for names in locales or [] for name in names.split(",")} - {""})
        query = PullQuery(cursor, limit or 1000, wanted, changes_since, pages)
        return self.encoded(self.door(workspace, project, stream).pull(query))

    def blocks(
        self,
        workspace: str,
        project: str,
        stream: str,
        item_name: str | None = None,
        limit: Annotated[int, Query(ge=0)] = 1000,
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> Any:
        return self.encoded(
            self.door(workspace, project, stream).blocks(item_name, offset, min(limit or 1000, 10_000))
        )

    def translate(
        self, workspace: str, project: str, stream: str, edit: wire.TranslationEdit
    ) -> wire.EditReply:
        return self.door(workspace, project, stream).edit_translation(edit)
