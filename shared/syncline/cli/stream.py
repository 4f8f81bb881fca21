"""`syncline stream`"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from urllib.parse import quote

import msgspec

from syncline.cli import options
from syncline.cli.place import add_place, find_place
from syncline.cli.terminal import Terminal
from syncline.client.api import Api
from syncline.model.errors import Refusal, SynclineError
from syncline.model.wording import counted
from syncline.wire.streams import MergeReply, MergeRequest, NewStream, StreamDiff, StreamEdit, StreamInfo

_TASKS = {
    "list": "list the streams",
    "create": "make a branch of a stream",
    "show": "show a stream's settings",
    "edit": "change its description, visibility or properties",
    "diff": "show what a merge would change in its parent",
    "merge": "merge it into its parent, or catch up",
    "lock": "refuse writes",
    "unlock": "accept writes again",
    "archive": "hide it from the list, and refuse writes",
    "restore": "bring back an archived stream",
}
_SIGNS = {"added": "+", "modified": "~", "removed": "-"}


def add_arguments(parser: ArgumentParser) -> None:
    tasks = options.add_tasks(parser, _TASKS)
    for name, task in tasks.items():
        if name != "list":
            task.add_argument(
                "stream", metavar="NAME", nargs="?", help="default: the folder's, or the git branch"
            )
        add_place(task, with_stream=False)
        options.add_json(task)
    tasks["list"].add_argument("--all", action="store_true", help="archived ones too")
    tasks["create"].add_argument("--parent", default="main", help="default: %(default)s")
    for task in (tasks["create"], tasks["edit"]):
        task.add_argument("--description", metavar="TEXT", help="shown in the list")
        task.add_argument(
            "--visibility", choices=["public", "private", "shared"], help="a branch starts with its parent's"
        )
        task.add_argument(
            "--share-with", type=options.comma_separated, metavar="USER,USER", help="makes it shared"
        )
        task.add_argument(
            "--property",
            type=_pair,
            action="append",
            metavar="NAME=VALUE",
            default=[],
            help="repeatable; an empty VALUE removes it",
        )
    merge = tasks["merge"]
    merge.add_argument("--from-parent", action="store_true", help="bring the parent's changes into it")
    merge.add_argument("--prefer", choices=["stream", "parent"], help="the side that wins each conflict")
    options.add_dry_run(merge)


def run(arguments: Namespace, terminal: Terminal) -> int:
    api, name, _ = find_place(arguments, terminal)
    route = f"/streams/{quote(name, safe='')}"
    report: object
    match arguments.task:
        case "list":
            streams = api.get("/streams", list[StreamInfo], include_archived=arguments.all)
            report = {"streams": streams}
            lines = [f"{'*' if stream.name == name else ' '} {_summary(stream)}" for stream in streams]
        case "diff":
            report = diff = api.get(f"{route}/diff", StreamDiff)
            lines = list(_diff_lines(diff))
        case "merge":
            return _merge(api, name, route, arguments, terminal)
        case "edit" if _edit(arguments) == StreamEdit(None, None, None, {}):
            return terminal.wrong_usage("Name a setting to change. See: syncline stream edit --help")
        case _:
            report = stream = _settings(api, name, route, arguments)
            lines = [_summary(stream), *(f"  {key}: {value}" for key, value in stream.properties.items())]
    terminal.report(report, lines, as_json=arguments.json)
    return 0


def _edit(arguments: Namespace) -> StreamEdit:
    edit = StreamEdit(
        arguments.description, arguments.visibility, arguments.share_with, dict(arguments.property)
    )
    if edit.shared_with and not edit.visibility:
        edit.visibility = "shared"
    return edit


def _settings(api: Api, name: str, route: str, arguments: Namespace) -> StreamInfo:
    if arguments.task == "edit":
        return api.request("PATCH", route, _edit(arguments), StreamInfo)
    if arguments.task == "create":
        new = NewStream(**vars(_edit(arguments)), name=name, parent=arguments.parent)
        return api.request("POST", "/streams", new, StreamInfo)
    if arguments.task != "show":
        api.request("POST", f"{route}/{arguments.task}", None, object)
    # From the list, since the server would read the name `feat/diff` as a request for a diff.
    for stream in api.get("/streams", list[StreamInfo], include_archived=True):
        if stream.name == name:
            return stream
    raise SynclineError(f"The project has no stream named {name!r}. See: syncline stream list")


def _merge(api: Api, name: str, route: str, arguments: Namespace, terminal: Terminal) -> int:
    request = MergeRequest(
        arguments.dry_run, "stream" if arguments.from_parent else "parent", arguments.prefer
    )
    try:
        reply = api.request("POST", f"{route}/merge", request, MergeReply)
    except Refusal as refusal:
        if refusal.details:
            reply = msgspec.convert(refusal.details, MergeReply)
            terminal.report(reply, _conflict_lines(reply), as_json=arguments.json)
        raise
    counts = [
        (reply.added_blocks, "string", " added"),
        (reply.modified_blocks, "string", " changed or translated"),
        (reply.removed_blocks, "string", " removed"),
        (reply.files, "file", ""),
        (reply.context, "change", " to collections and voices"),
        (reply.conflict_count, "conflict", f" won by the {request.prefer}"),
    ]
    what = ", ".join(counted(count, noun) + fate for count, noun, fate in counts if count)
    direction = f"the parent into {name}" if arguments.from_parent else f"{name} into its parent"
    verdict = (
        f"{'Would merge' if request.dry_run else 'Merged'} {direction}: {what}."
        if what
        else "Nothing to merge."
    )
    if is_blocked := bool(reply.conflict_count and not request.prefer):  # only a dry run comes this far
        conflicts = counted(reply.conflict_count, "conflict")
        verdict = f"Would not merge {direction}: {conflicts}. Edit, or add --prefer."
    terminal.report(reply, [*_conflict_lines(reply), verdict], as_json=arguments.json)
    return int(is_blocked)


def _summary(stream: StreamInfo) -> str:
    notes = [
        stream.parent and f"from {stream.parent}",
        stream.visibility == "private" and "private",
        stream.visibility == "shared" and f"shared with {', '.join(stream.shared_with) or 'nobody'}",
        stream.locked and f"locked by {stream.locked_by}",
        stream.archived and "archived",
    ]
    said = ", ".join(str(note) for note in notes if note)
    return "  ".join(filter(None, (stream.name, said and f"({said})", stream.description)))


def _diff_lines(diff: StreamDiff) -> Iterator[str]:
    for change in diff.changes:
        subject = {"block": f"{change.path}: {change.block_id}", "file": change.path}.get(change.kind)
        locales = f" [{', '.join(change.locales)}]" if change.locales else ""
        yield f"{_SIGNS[change.change_type]} {subject or f'{change.kind} {change.block_id}'}{locales}"
    if diff.total > len(diff.changes):
        yield f"… and {diff.total - len(diff.changes)} more"
    if not diff.total:
        yield f"{diff.stream_name} has nothing to merge."


def _conflict_lines(reply: MergeReply) -> Iterator[str]:
    for conflict in reply.conflicts:
        yield " ".join(
            filter(None, ("Conflict in", conflict.kind, conflict.path, conflict.key, conflict.locale))
        )
        for side, value in (("stream", conflict.stream), ("parent", conflict.parent)):
            yield f"  {side}: {'(removed)' if value is None else value}"
    if reply.conflict_count > len(reply.conflicts):
        yield f"… and {reply.conflict_count - len(reply.conflicts)} more"


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError("a property looks like NAME=VALUE; an empty VALUE removes it")
    return name, value
