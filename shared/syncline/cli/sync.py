"""`syncline sync`"""

from argparse import Action, ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import asdict

from syncline.cli import options
from syncline.cli.terminal import Terminal
from syncline.client.folder.linking import known_url, link_folder
from syncline.client.folder.once import sync_once
from syncline.client.folder.state import read_link
from syncline.client.folder.status import ask_about, describe
from syncline.client.tokens import token_for
from syncline.model.errors import SynclineError
from syncline.wire.project import ProjectUrl


class _Answer(Action):
    """An answer to held deletes. It implies --once."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, *_: object, **__: object) -> None:
        namespace.answer, namespace.once = self.const, True


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=options.folder, help="made if it does not exist")
    parser.add_argument("--url", metavar="PROJECT_URL", help="needed the first time")
    parser.add_argument("--code", help="a single-use code, traded for a token that is then stored")
    parser.add_argument("--once", action="store_true", help="exit when both sides agree")
    parser.add_argument("--stream", metavar="NAME", help="the stream to link DIR to; default: main")
    answers = parser.add_mutually_exclusive_group()
    for answer, effect in (("confirm", "send the held deletes"), ("undo", "bring the held files back")):
        answers.add_argument(
            f"--{answer}-deletes",
            action=_Answer,
            nargs=0,
            dest="answer",
            const=answer,
            help=f"{effect}, and exit",
        )
    options.add_start_over(parser)
    options.add_json(parser)


def run(arguments: Namespace, terminal: Terminal) -> int:
    root = arguments.folder
    url = ProjectUrl.parse(arguments.url) if arguments.url else known_url(root)
    if url is None:
        raise SynclineError(f"{root} is not linked to a project yet. Add --url PROJECT_URL.")
    token = token_for(url, arguments.code)
    link_folder(
        root,
        url,
        token,
        is_named=bool(arguments.url),
        start_over=arguments.start_over,
        stream=arguments.stream,
    )
    if arguments.answer:
        return _answer(root, url, arguments, terminal)
    if not arguments.once:
        from syncline.client.folder.watch import watch

        watch(root, token, terminal)

    tally, not_syncing = sync_once(root, token, terminal)
    link = read_link(root)
    held = sorted(link.deletes.held) if link else []
    is_done = not held and not any(item.failed for item in not_syncing)
    verdict = "In sync" if is_done else "Not finished"
    summary = f"{verdict}: {tally.sent} sent, {tally.received} received, {tally.conflicts} in conflict."
    report = {"in_sync": is_done, **asdict(tally), "not_syncing": not_syncing, "held": held}
    question = ask_about(len(held), str(root)) if held else []
    terminal.report(report, [*describe(not_syncing), *question, summary], as_json=arguments.json)
    return 0 if is_done else 1


def _answer(root: Path, url: ProjectUrl, arguments: Namespace, terminal: Terminal) -> int:
    from syncline.client.api import Api
    from syncline.client.folder.catch_up import confirm_deletes, undo_deletes

    act, done = (
        (confirm_deletes, "Deleted") if arguments.answer == "confirm" else (undo_deletes, "Brought back")
    )
    count, status = act(root, Api(url, terminal.say), terminal)
    failures = [item for item in status.not_syncing if item.failed]
    if failures or status.held:
        question = ask_about(len(status.held), status.folder) if status.held else []
        lines = [*describe(failures), *question, "Not finished."]
    else:
        lines = [f"{done} {count} files." if count else "No deletes are held."]
    report = {"files": count, "not_syncing": status.not_syncing, "held": status.held}
    terminal.report(report, lines, as_json=arguments.json)
    return 1 if failures or status.held else 0
