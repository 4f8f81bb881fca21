"""`syncline translate`"""

import secrets
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from syncline.cli import options
from syncline.cli.long_work import begin_long_work
from syncline.cli.place import Place, add_place, find_place
from syncline.cli.terminal import Terminal
from syncline.client.recipe import RECIPE_FILE
from syncline.model.errors import SynclineError
from syncline.wire.translate import Progress, TranslateRequest


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="*", help="source files; default: all")
    options.add_locales(parser)
    parser.add_argument(
        "--pseudo", action="store_true", help="accented filler for testing layouts, at no cost"
    )
    parser.add_argument("--dry-run", action="store_true", help="show the characters and the cost")
    add_place(parser)
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    place = find_place(arguments, terminal)
    request = TranslateRequest(
        locales=arguments.locales or _recipes_languages(place),
        items=[_item(path, place) for path in arguments.paths],
        pseudo=arguments.pseudo,
        dry_run=arguments.dry_run,
        request_id=secrets.token_hex(8),
    )
    route, show = f"/sync/{quote(place.stream, safe='')}/translate", begin_long_work(terminal)
    progress, began = place.api.request("POST", route, request, Progress), time.monotonic()
    while progress.status in ("queued", "in_progress"):
        done = progress.from_memory + progress.translated + progress.failed
        show(f"Translating: {done} of {progress.total}. {progress.reason}".strip())
        time.sleep(min(0.02 + (time.monotonic() - began) / 4, 3))
        progress = place.api.get(route, Progress, job_id=progress.job_id)
    terminal.report(progress, _lines(progress), as_json=arguments.json)
    if progress.reason:
        terminal.say(f"syncline: {progress.reason}")
    return 1 if progress.status == "failed" or progress.failed else 0


def _recipes_languages(place: Place) -> list[str]:
    if place.root is None or not (place.root / RECIPE_FILE).exists():
        return []
    from syncline.client.recipe.recipe import Recipe

    return Recipe(place.root).target_languages


def _item(path: str, place: Place) -> str:
    if place.root is None:
        return path
    if not (real := Path(path).resolve()).is_relative_to(place.root):
        raise SynclineError(f"{path} is outside {place.root}.")
    if real.is_dir():
        raise SynclineError(f"{path} is a folder. Name the source files in it, or none for all.")
    return real.relative_to(place.root).as_posix()


def _lines(progress: Progress) -> Iterator[str]:
    yield from (f"{it.item}: {it.key} ({it.locale}) was not stored. {it.reason}" for it in progress.failures)
    if progress.failed > len(progress.failures):
        yield f"… and {progress.failed - len(progress.failures)} more"
    if progress.kept:
        yield f"{progress.kept} stale translations are people's work, and stay for review."
    if not progress.total:
        yield "Nothing to translate."
        return
    verb = "Would translate" if progress.status == "dry_run" else "Translated"
    yield (
        f"{verb} {progress.from_memory} from memory "
        f"and {progress.translated} by {progress.provider or 'a provider'}: "
        f"{progress.characters} characters, about ${progress.cost_usd:.4f}."
    )
