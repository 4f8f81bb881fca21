"""Which workspace, project and stream a command is about: an option, or the folder or recipe around here."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from syncline.cli.terminal import Terminal
from syncline.client.api import Api
from syncline.client.folder.state import read_link, state_path
from syncline.client.recipe import RECIPE_FILE
from syncline.client.tokens import find_token
from syncline.client.workspace import Workspace
from syncline.model.errors import SynclineError
from syncline.wire.project import ProjectUrl


class Place(NamedTuple):
    api: Api
    stream: str
    root: Path | None  # the synced folder or the recipe's, unless --url named the project


def add_place(parser: ArgumentParser, *, with_stream: bool = True) -> None:
    parser.add_argument("--url", metavar="PROJECT_URL", help="default: that of this folder or recipe")
    if with_stream:
        parser.add_argument("--stream", help="default: the folder's, or the git branch")


def nearest_root(start: Path) -> Path | None:
    places = (start, *start.parents)
    return next((it for it in places if state_path(it).exists() or (it / RECIPE_FILE).exists()), None)


def find_place(arguments: Namespace, terminal: Terminal, start: Path | None = None) -> Place:
    """`start` is where to look upwards from, if not the working directory."""
    chosen = getattr(arguments, "stream", None)
    if arguments.url:
        return Place(Api(ProjectUrl.parse(arguments.url), terminal.say), chosen or "main", None)
    root = nearest_root(start or Path.cwd().resolve())
    if root is None:
        where = f"at {start}" if start else "here"
        raise SynclineError(
            f"There is no synced folder or {RECIPE_FILE} {where} or above. Add --url PROJECT_URL."
        )
    if link := read_link(root):
        return Place(Api(ProjectUrl.parse(link.url), terminal.say), chosen or link.stream, root)
    from syncline.client.recipe.git import resolve_stream
    from syncline.client.recipe.recipe import Recipe

    recipe = Recipe(root)
    return Place(Api(recipe.url, terminal.say), resolve_stream(chosen, recipe.stream, os.environ, root), root)


def add_server(parser: ArgumentParser) -> None:
    parser.add_argument("--server", metavar="URL", help="default: that of this folder or recipe")


def find_workspace(arguments: Namespace, terminal: Terminal) -> Workspace:
    if arguments.server:
        return Workspace.at(arguments.server, terminal.say)
    try:
        api = find_place(Namespace(url=None), terminal).api
    except SynclineError as error:
        raise SynclineError("No synced folder or recipe here names a server. Add --server URL.") from error
    # A login comes before a token that is only for this project.
    server = api.url.server
    return Workspace.at(server, terminal.say, find_token(server, replace(api.url, id="")) or api.token)
