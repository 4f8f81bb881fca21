"""Exporting, importing and verifying a project. All of it is for owners."""

from typing import TypeVar

import msgspec
from aws_lambda_powertools.event_handler import Response

from syncline.handlers.routes.request import PROJECT, WORKSPACE, Routes
from syncline.model.errors import Code, Refusal
from syncline.service.archive.check import Check
from syncline.service.archive.export import Export
from syncline.service.archive.importing import Import
from syncline.service.archive.stored import Stored
from syncline.wire import archive as wire
from syncline.wire.accounts import Role
from syncline.wire.project import CreatedProject

_IMPORT = f"{WORKSPACE}/imports/<id>"

T = TypeVar("T")


class ArchiveRoutes(Routes):
    def add_routes(self) -> None:
        app = self.app
        app.post(f"{WORKSPACE}/imports", summary="Begin an import with its manifest")(self.begin_import)
        app.post(f"{_IMPORT}/blobs", summary="URLs to upload blobs to")(self.import_blobs)
        app.post(f"{_IMPORT}/commits", summary="A page of a stream's commits")(self.import_commits)
        app.post(f"{_IMPORT}/check", summary="Check some more; the last step publishes")(self.check_import)
        app.delete(_IMPORT, summary="Give up an import")(self.drop_import)
        app.get(f"{PROJECT}/export", summary="The settings, and every stream's head")(self.manifest)
        app.post(f"{PROJECT}/export/commits", summary="A page of a stream's commits")(self.export_commits)
        app.post(f"{PROJECT}/export/blobs", summary="URLs to download blobs from")(self.export_blobs)
        app.post(f"{PROJECT}/verify", summary="Check hashes and links from a position on")(self.verify)

    def begin_import(self, workspace: str) -> CreatedProject:
        self._require_importer(workspace)
        return CreatedProject(Import.begin(self.core, workspace, self._read(wire.Manifest)).id, workspace)

    def import_blobs(self, workspace: str, id: str) -> Response[str]:
        return self._reply(self._import(workspace, id).upload_targets(self._read(wire.Uploads)))

    def import_commits(self, workspace: str, id: str) -> Response[str]:
        self._import(workspace, id).add_commits(self._read(wire.Commits))
        return self._reply(None)

    def check_import(self, workspace: str, id: str) -> Response[str]:
        return self._reply(self._import(workspace, id).check())

    def drop_import(self, workspace: str, id: str) -> Response[str]:
        self._import(workspace, id).drop()
        return self._reply(None)

    def manifest(self, workspace: str, project: str) -> Response[str]:
        return self._reply(self._export(workspace, project).manifest())

    def export_commits(self, workspace: str, project: str) -> Response[str]:
        return self._reply(self._export(workspace, project).page(self._read(wire.ExportRequest)))

    def export_blobs(self, workspace: str, project: str) -> Response[str]:
        return self._reply(self._export(workspace, project).download_urls(self._read(wire.Downloads)))

    def verify(self, workspace: str, project: str) -> Response[str]:
        stored = Stored(self.core.ports, self.owned(workspace, project, "verify").id)
        return self._reply(Check(stored, stored.forks()).step(self._read(wire.Position)))

    def _export(self, workspace: str, project: str) -> Export:
        return Export(self.core, self.owned(workspace, project, "export"))

    def _require_importer(self, workspace: str) -> None:
        self.member(workspace, Role.OWNER, "import a project")

    def _import(self, workspace: str, id: str) -> Import:
        self._require_importer(workspace)
        return Import(self.core, id, workspace)

    def _read(self, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.body(), type=kind)
        except msgspec.DecodeError as error:
            raise Refusal(Code.BAD_REQUEST, f"The request is not valid: {error}.") from error

    def _reply(self, message: object) -> Response[str]:
        return self.encoded(msgspec.json.encode(message))
