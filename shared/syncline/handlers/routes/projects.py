"""Workspaces and projects."""

from dataclasses import dataclass
from typing import Any

from syncline.handlers.addresses import socket_url
from syncline.handlers.routes.request import API, PROJECT, WORKSPACE, Routes
from syncline.service.archive.deletion import delete_project
from syncline.service.configuration import (
    configured,
    new_project,
    require_right_to_create,
    require_right_to_set,
)
from syncline.service.jobs import ReviewConnections, enqueue
from syncline.service.pages.trigger import after_settings
from syncline.service.projects import Project
from syncline.wire.accounts import Role
from syncline.wire.project import (
    CreatedProject,
    ListedProject,
    ProjectInfo,
    ProjectPage,
    ProjectSettings,
    WorkspaceInfo,
)

_PAGE = 200


@dataclass
class Ticket:
    ticket: str
    expires_in: int


class ProjectRoutes(Routes):
    def add_routes(self) -> None:
        app = self.app
        app.get(f"{API}/workspaces", summary="The token's workspace")(self.workspaces)
        app.post(f"{WORKSPACE}/projects", summary="Create a project", status_code=201)(self.create_project)
        app.get(f"{WORKSPACE}/projects", summary="The projects that the token is for")(self.list_projects)
        app.get(f"{WORKSPACE}/concepts", summary="Always empty: terms do not travel")(self.concepts)
        app.get(PROJECT, summary="A project's languages, limits and WebSocket URL")(self.project)
        app.patch(PROJECT, summary="Change a project's settings")(self.configure)
        app.delete(PROJECT, summary="Delete a project and all its data")(self.delete)
        app.post(f"{PROJECT}/tickets", summary="A ticket that opens one WebSocket")(self.ticket)
        app.get(f"{PROJECT}/assets/<stream>", summary="Always empty: items embed no media")(self.assets)
        app.get(f"{PROJECT}/convergence/runs", summary="Always empty")(self.runs)

    def workspaces(self, workspace: str | None = None) -> list[WorkspaceInfo]:
        """Never several, since `kapi` takes the first without asking."""
        slug = self.core.access.grant(self.credential(), workspace).workspace
        return [WorkspaceInfo(slug, slug, slug, "team")]

    def create_project(self, workspace: str, request: ProjectSettings) -> CreatedProject:
        require_right_to_create(self.member(workspace, Role.EDITOR, "create a project"), request)
        self.core.quotas.require_project(workspace)
        project = self.core.projects.add(new_project(workspace, request, self.core.settings))
        return CreatedProject(project.id, workspace)

    def list_projects(self, workspace: str, start: str = "") -> ProjectPage:
        grant = self.core.access.grant(self.credential(), workspace)
        ids = (
            [grant.project] if grant.project else self.core.projects.ids_in(workspace, start[:16], _PAGE + 1)
        )
        found = filter(None, self.core.ports.each(self.core.projects.get, ids[:_PAGE]))
        return ProjectPage([ListedProject(it.id, it.name) for it in found], next(iter(ids[_PAGE:]), None))

    def concepts(self, workspace: str) -> dict[str, Any]:
        self.core.access.grants(self.credential())  # any token has to pass, or its pull fails
        return {"concepts": [], "total_count": 0}

    def project(self, workspace: str, project: str) -> ProjectInfo:
        caller = self.caller(workspace, project)
        return self._info(caller.project, caller.can_write)

    def configure(self, workspace: str, project: str, request: ProjectSettings) -> ProjectInfo:
        caller = self.caller(workspace, project)
        require_right_to_set(caller, request)
        changed = self.core.projects.change(
            project, lambda held: configured(held, request, self.core.settings)
        )
        if caller.project.trusted != changed.trusted:
            enqueue(self.core.ports.queue, ReviewConnections(changed.workspace))
        after_settings(self.core, caller.project, changed)
        return self._info(changed, can_write=True)

    def delete(self, workspace: str, project: str) -> Any:
        delete_project(self.core, self.owned(workspace, project, "delete"))
        return self.encoded(b"null")

    def ticket(self, workspace: str, project: str) -> Ticket:
        tickets = self.core.access.tickets
        return Ticket(tickets.make(self.caller(workspace, project).credential), tickets.seconds)

    def assets(self, workspace: str, project: str, stream: str) -> dict[str, Any]:
        self.caller(workspace, project)
        return {"assets": []}

    def runs(self, workspace: str, project: str) -> list[str]:
        self.caller(workspace, project)
        return []

    def _info(self, project: Project, can_write: bool) -> ProjectInfo:
        ws_url = socket_url(self.core.settings, self.server_url())
        return ProjectInfo(
            id=project.id,
            name=project.name,
            workspace_id=project.workspace,
            default_source_language=project.languages[0],
            target_languages=list(project.targets),
            ws_url=f"{ws_url}?project={project.id}",
            allowlist=list(project.patterns),
            max_file_bytes=project.file_limit(self.core.settings),
            can_write=can_write,
            imported_from=project.imported_from,
            trusted_repositories=list(project.trusted),
            auto_translate=project.auto_translate,
        )
