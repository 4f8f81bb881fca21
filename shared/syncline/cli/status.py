"""`syncline status`"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import msgspec

from syncline.cli import options
from syncline.cli.place import nearest_root
from syncline.cli.terminal import Terminal
from syncline.client.folder.state import state_path
from syncline.client.folder.status import Status, ask_about, folder_status
from syncline.client.recipe import RECIPE_FILE
from syncline.model.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", nargs="?", type=options.folder, default=".", help="default: here"
    )
    options.add_stream_and_locales(parser)
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    """Reports on the nearest synced folder or recipe, or on both if they are in one place."""
    root = nearest_root(arguments.folder) or arguments.folder
    has_recipe = (root / RECIPE_FILE).exists()
    report: dict[str, object] = {}
    lines: list[str] = []
    if state_path(root).exists() or not has_recipe:
        report |= msgspec.to_builtins(status := folder_status(root))
        lines += _folder_lines(status)
    if has_recipe:
        from syncline.cli.recipe_report import status_lines
        from syncline.client.recipe.session import Session
        from syncline.client.recipe.status import recipe_status

        coverage = recipe_status(Session(root, arguments.stream, arguments.locales, terminal.say))
        report |= msgspec.to_builtins(coverage)
        lines += status_lines(coverage)
    terminal.report(report, lines, as_json=arguments.json)
    return 0


def _folder_lines(status: Status) -> Iterator[str]:
    yield f"{status.folder}: {counted(status.files, 'file')}, linked to {status.url}, stream {status.stream}"
    contact = time.strftime("%Y-%m-%d %H:%M", time.localtime(status.last_contact))
    if status.in_sync:
        yield (
            "Everything is in sync."
            if status.watching
            else f"It was in sync at {contact}, and has not changed here."
        )
    else:
        yield "Syncing is not finished."
    yield (
        "A watcher is running."
        if status.watching
        else "No watcher is running. Start one with: syncline sync DIR"
    )
    if status.offline:
        yield f"Offline. {status.offline}"
    if status.degraded:
        yield status.degraded
    if status.held:
        yield from ask_about(len(status.held), status.folder)
    sections = {
        "Held deletes": status.held,
        "Deleted before the hold began": status.deleted_before_hold,
        "To send": status.to_send,
        "To receive": status.to_receive,
        "Conflict copies": status.conflicts,
        "Not syncing": [f"{item.path}: {item.reason}" for item in status.not_syncing],
    }
    for title, items in sections.items():
        if items:
            yield f"{title} ({len(items)}):"
            yield from (f"  {item}" for item in items)
