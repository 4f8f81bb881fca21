"""`syncline init`"""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from syncline.cli import options
from syncline.cli.terminal import Terminal
from syncline.client import keychain
from syncline.client.http import call, get_project
from syncline.client.recipe import RECIPE_FILE
from syncline.client.recipe.recipe import Recipe
from syncline.client.recipe.setup import find_content, ignore_cache, languages_of, link_recipe, write_recipe
from syncline.client.tokens import token_for
from syncline.client.workspace import Workspace
from syncline.model.errors import SynclineError
from syncline.wire.accounts import UnclaimedProject
from syncline.wire.project import FLAT, ProjectInfo, ProjectSettings, ProjectUrl, server_of


def add_arguments(parser: ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--url", metavar="PROJECT_URL", help="link this project")
    where.add_argument("--server", metavar="URL", help="create a project on this server")
    parser.add_argument(
        "--code", help="with --url: a single-use code, traded for a token that is then stored"
    )
    parser.add_argument("--anonymous", action="store_true", help="with --server: with no account, for a week")
    parser.add_argument("--source-language", default="en", metavar="CODE", help="default: %(default)s")
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    if arguments.code and not arguments.url:
        return terminal.wrong_usage("--code goes with the --url that `syncline serve` prints beside it.")
    if arguments.anonymous and not arguments.server:
        return terminal.wrong_usage("--anonymous makes a project, so it goes with --server URL.")
    root = Path.cwd().resolve()
    recipe = Recipe(root) if (root / RECIPE_FILE).exists() else None
    found = [] if recipe else find_content(root, arguments.source_language)
    source, *targets = [recipe.source_language, *recipe.target_languages] if recipe else languages_of(found)

    if arguments.url:
        url = ProjectUrl.parse(arguments.url)
        token = token_for(url, arguments.code)
        project = get_project(url, token)
        if project.can_write and not project.target_languages:
            call("PATCH", url.api, token, ProjectSettings(None, source, targets), ProjectInfo)
    else:
        settings = ProjectSettings(recipe.name if recipe else root.name, source, targets)
        if arguments.anonymous:
            url = _create_anonymous(server_of(arguments.server), settings)
            terminal.say(
                "The project is anonymous, and is deleted in a week. To keep it, run: syncline claim"
            )
        else:
            url = Workspace.at(arguments.server, terminal.say).create(settings)

    if recipe:
        with suppress(SynclineError):  # it may name no project yet
            if recipe.url != url:
                terminal.say(f"{RECIPE_FILE} pointed at {recipe.url}. That project stays as it is.")
        link_recipe(root, str(url))
    else:
        write_recipe(root, found, str(url))
    ignore_cache(root)
    lines = [
        f"Found {entry.path}, translated into: {', '.join(entry.languages) or 'nothing yet'}"
        for entry in found
    ]
    lines.append(f"{RECIPE_FILE} points at {url}. Next: syncline push")
    report = {"project_url": str(url), "content": [entry._asdict() for entry in found]}
    terminal.report(report, lines, as_json=arguments.json)
    return 0


def _create_anonymous(server: str, settings: ProjectSettings) -> ProjectUrl:
    made = call("POST", f"{server}/api/v1/{FLAT}/anonymous", None, settings, UnclaimedProject)
    keychain.save(str(url := ProjectUrl(server, FLAT, made.project_id)), keychain.Stored(made.claim_token))
    return url
