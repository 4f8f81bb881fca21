"""`syncline import`"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from syncline.cli import options
from syncline.cli.long_work import begin_long_work
from syncline.cli.place import add_server, find_workspace
from syncline.cli.terminal import Terminal
from syncline.client.archive.load import inspect, load
from syncline.model.errors import SynclineError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="what `syncline export` wrote")
    parser.add_argument("--name", help="the new project's; default: the exported one's")
    add_server(parser)
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    path, show = arguments.file.expanduser(), begin_long_work(terminal)
    if not path.is_file():
        raise SynclineError(f"There is no file {path}. Name one that `syncline export` wrote.")
    workspace = find_workspace(arguments, terminal)
    manifest = inspect(path)
    manifest.settings.name = arguments.name or manifest.settings.name
    url, totals = load(workspace, path, manifest, show)
    lines = [f"Imported {totals}. The new project is {url}"]
    terminal.report({"project_url": str(url), **asdict(totals)}, lines, as_json=arguments.json)
    return 0
