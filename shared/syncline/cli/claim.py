"""`syncline claim`"""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

import msgspec

from syncline.cli import options
from syncline.cli.terminal import Terminal
from syncline.client import keychain
from syncline.client.http import call
from syncline.client.recipe.cache import CACHE_FOLDER
from syncline.client.recipe.recipe import Recipe, find_root
from syncline.client.recipe.setup import link_recipe
from syncline.client.workspace import Workspace
from syncline.model.errors import SynclineError
from syncline.wire.accounts import Claim, ClaimedProject
from syncline.wire.project import FLAT, ProjectUrl


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "claim_token", metavar="CLAIM_TOKEN", nargs="?", help="default: the one that init stored"
    )
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    root = find_root(Path.cwd().resolve())
    url = Recipe(root).url
    claim = Claim(arguments.claim_token or _stored(root, url))
    workspace = Workspace.at(url.server, terminal.say)
    route = f"{url.server}/api/v1/projects/claim?workspace={workspace.slug}"
    claimed = workspace.url_of(call("POST", route, workspace.token, claim, ClaimedProject).project_id)
    if claimed.id == url.id:
        link_recipe(root, str(claimed))
        keychain.forget(str(url))
    terminal.report({"project_url": str(claimed)}, [f"The project is now {claimed}"], as_json=arguments.json)
    return 0


def _stored(root: Path, url: ProjectUrl) -> str:
    if stored := keychain.load(str(url)):
        return stored.token
    with suppress(OSError, msgspec.DecodeError):  # where kapi keeps it
        return msgspec.json.decode(
            (root / CACHE_FOLDER / "sync-cache.json").read_bytes(), type=Claim
        ).claim_token
    if url.workspace != FLAT:
        raise SynclineError(
            f"{url} is in a workspace already. To claim another project, give its CLAIM_TOKEN."
        )
    raise SynclineError(f"This machine has no claim token for {url}. Give it: syncline claim CLAIM_TOKEN")
