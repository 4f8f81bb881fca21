"""Which module has a path's route. Each is imported by its first request, so none waits for the others."""

import re
from importlib import import_module

from syncline.handlers.routes.request import API, Routes

DEFAULT_GROUP = "projects.ProjectRoutes"

_WORKSPACE, _PROJECT = "[^/]+", "[^/]+/[^/]+"
# How each group's paths begin. The first match wins.
GROUPS = {
    "logins.LoginRoutes": "auth|projects/(anonymous|claim)",
    "team.TeamRoutes": f"{_WORKSPACE}/(members|tokens)",
    "usage.UsageRoutes": f"{_WORKSPACE}/usage",
    "voices.VoiceRoutes": f"{_WORKSPACE}/voices",
    "archive.ArchiveRoutes": f"{_WORKSPACE}/imports|{_PROJECT}/(export|verify)",
    "collections.CollectionRoutes": f"{_PROJECT}/sync/[^/]+/collections",
    "translate.TranslateRoutes": f"{_PROJECT}/sync/[^/]+/translate",
    "sync.SyncRoutes": f"{_PROJECT}/sync",
    "streams.StreamRoutes": f"{_PROJECT}/streams",
    "history.HistoryRoutes": f"{_PROJECT}/(history|conflicts)",
    "workbench.WorkbenchRoutes": f"{_PROJECT}/workbench",
    "pages.PageRoutes": f"{_PROJECT}/pages",
    DEFAULT_GROUP: _WORKSPACE,
}


def group_of(path: str) -> str:
    found = (group for group, start in GROUPS.items() if re.match(f"{API}/({start})(/|$)", path))
    return next(found, DEFAULT_GROUP)


def routes_in(group: str) -> type[Routes]:
    module, name = group.split(".")
    routes: type[Routes] = getattr(import_module(f"{__package__}.{module}"), name)
    return routes
