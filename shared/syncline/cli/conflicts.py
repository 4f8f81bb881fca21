"""`syncline conflicts`"""

import base64
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from syncline.cli import options
from syncline.cli.located import Located, add_key_and_locale, diff_lines, locate
from syncline.cli.place import add_place
from syncline.cli.terminal import Terminal
from syncline.client.folder.catch_up import catch_up
from syncline.model.errors import SynclineError
from syncline.wire.history import MAX_INLINE_BYTES, Conflict, ConflictPage, Settled, Settlement


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", nargs="?", help="a file, its conflict copy, or a folder")
    add_key_and_locale(parser)
    choices = parser.add_mutually_exclusive_group()
    choices.add_argument("--keep", choices=("current", "other"), help="resolve it with one side")
    choices.add_argument("--text", help="resolve it with this text")
    choices.add_argument("--file", type=Path, help="resolve it with this file's content")
    parser.add_argument("--all", action="store_true", help="with --keep: resolve every conflict that matches")
    add_place(parser)
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    if arguments.all and not arguments.keep:
        return terminal.wrong_usage("--all goes with --keep current or --keep other.")
    place = locate(arguments, terminal)
    if arguments.keep or arguments.text is not None or arguments.file:
        return _resolve(place, arguments, terminal)
    conflicts, _ = _open(place, arguments)
    lines = [line for conflict in conflicts for line in _lines(conflict)]
    advice = "Resolve one with: syncline conflicts PATH [--key K --locale L] --keep current|other"
    lines.append(f"{len(conflicts)} open. {advice}" if conflicts else "There are no conflicts.")
    terminal.report({"conflicts": conflicts}, lines, as_json=arguments.json)
    return 0


def _open(place: Located, arguments: Namespace) -> tuple[list[Conflict], int]:
    """The conflicts, and a version that none of them is older than."""
    query = {
        "stream": place.stream,
        "path": place.path or None,
        "key": arguments.key,
        "locale": arguments.locale,
    }
    first = page = place.api.get("/conflicts", ConflictPage, **query)
    conflicts = list(page.conflicts)
    while page.next:
        page = place.api.get("/conflicts", ConflictPage, **query, cursor=page.next)
        conflicts += page.conflicts
    return conflicts, first.version


def _resolve(place: Located, arguments: Namespace, terminal: Terminal) -> int:
    content = _given_content(arguments)
    if place.folder:
        catch_up(place.folder, place.api.token, terminal)  # unsent edits of either side count
    conflicts, seen = _open(place, arguments)
    if not conflicts:
        raise SynclineError("No open conflict matches. See: syncline conflicts")
    if len(conflicts) > 1 and not arguments.all:
        raise SynclineError(
            f"{len(conflicts)} conflicts match. Name one by its copy, or by --key and --locale, "
            "or give --keep with --all."
        )
    resolved = set()
    for conflict in conflicts:
        request = Settlement(place.stream, conflict.copy, keep=arguments.keep, content=content)
        if conflict.kind == "translation":
            request.item, request.locale, request.key = conflict.path, conflict.locale, conflict.key
        # A file with two copies has changed by our own hand.
        request.seen = None if conflict.copy and conflict.path in resolved else seen
        place.api.request("POST", "/conflicts/resolve", request, Settled)
        resolved.add(conflict.path)
    if place.folder:
        catch_up(place.folder, place.api.token, terminal)
    lines = [f"Resolved {_name(conflict)}" for conflict in conflicts]
    if any(conflict.kind == "translation" for conflict in conflicts):
        lines.append("To update the files, run: syncline pull")
    terminal.report({"resolved": conflicts}, lines, as_json=arguments.json)
    return 0


def _given_content(arguments: Namespace) -> str | None:
    if arguments.keep:
        return None
    if arguments.file:
        with arguments.file.open("rb") as file:
            data = file.read(MAX_INLINE_BYTES + 1)
    else:
        data = os.fsencode(arguments.text)
    if len(data) > MAX_INLINE_BYTES:
        raise SynclineError(
            f"--file takes {MAX_INLINE_BYTES} bytes at most. "
            "Copy it over the synced file, and use --keep current."
        )
    return base64.b64encode(data).decode()


def _name(conflict: Conflict) -> str:
    return conflict.path if conflict.copy else f"{conflict.key} ({conflict.path}, {conflict.locale})"


def _lines(conflict: Conflict) -> Iterator[str]:
    yield _name(conflict)
    if conflict.copy:
        yield f"  - current: {conflict.path}"
        yield f"  + other:   {conflict.copy}"
        yield from diff_lines(conflict.diff)
    else:
        yield f"  current: {conflict.current}"
        yield from (f"  other:   {text}" for text in conflict.others)
