"""`syncline project`"""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict, fields

from syncline.cli import options
from syncline.cli.long_work import begin_long_work
from syncline.cli.place import add_place, add_server, find_place, find_workspace
from syncline.cli.terminal import Terminal
from syncline.client.api import Api
from syncline.model.errors import SynclineError
from syncline.model.wording import counted
from syncline.wire.archive import Fault, Findings, Position
from syncline.wire.project import GITHUB_ISSUER, ProjectInfo, ProjectSettings, Trust

_DEFAULT = "default"
_MAX_FAULTS = 10_000


def add_arguments(parser: ArgumentParser) -> None:
    parsers = options.add_tasks(parser, {name: purpose for name, (_, purpose) in _TASKS.items()})
    for name, task in parsers.items():
        if name in ("create", "list"):
            add_server(task)
        else:
            add_place(task, with_stream=False)
        options.add_json(task)
    parsers["create"].add_argument("name", metavar="NAME", help="as lists and the browser show it")
    parsers["set"].add_argument("--name", help="as lists and the browser show it")
    for name in ("create", "set"):
        _add_settings(parsers[name])
    parsers["delete"].add_argument("--yes", action="store_true", help="do not ask for the project's name")


def run(arguments: Namespace, terminal: Terminal) -> int:
    return _TASKS[arguments.task][0](arguments, terminal) or 0


def _add_settings(parser: ArgumentParser) -> None:
    """An option for each field of `ProjectSettings`, under the field's name."""
    add = parser.add_argument
    add("--source-language", dest="default_source_language", metavar="CODE", help="such as en")
    add("--target-languages", type=options.comma_separated, metavar="fr,de", help="replaces the list")
    add("--allowlist", type=_patterns, metavar="'*.md,*.png'", help=f"the files that sync, or `{_DEFAULT}`")
    add("--max-file-bytes", type=_size, metavar="SIZE", help=f"such as 500K or 2M, or `{_DEFAULT}`")
    add("--auto-translate", type=_switch, metavar="on|off", help="translate live pages as they are saved")
    add(
        "--trust",
        dest="trusted_repositories",
        type=_trusts,
        action="extend",
        metavar="'[ISSUER#]ID[:REF,REF]'",
        help="a repository whose CI may push, by its number; repeat it for each, or say `none`",
    )


def _trusts(text: str) -> list[Trust]:
    issuer, _, rest = text.rpartition("#")
    id, _, refs = rest.partition(":")
    return (
        [] if text == "none" else [Trust(id, tuple(options.comma_separated(refs)), issuer or GITHUB_ISSUER)]
    )


def _switch(text: str) -> bool:
    if text not in ("on", "off"):
        raise ArgumentTypeError("say on or off")
    return text == "on"


def _patterns(text: str) -> list[str]:
    if not (patterns := options.comma_separated(text)):
        raise ArgumentTypeError(f"name a pattern, or say {_DEFAULT}")
    return [] if patterns == [_DEFAULT] else patterns


def _size(text: str) -> int:
    if text == _DEFAULT:
        return 0
    if not (limit := options.size(text)):
        raise ArgumentTypeError(f"name a size above 0, or say {_DEFAULT}")
    return limit


def _settings(arguments: Namespace) -> ProjectSettings:
    return ProjectSettings(**{it.name: getattr(arguments, it.name) for it in fields(ProjectSettings)})


def _create(arguments: Namespace, terminal: Terminal) -> None:
    url = find_workspace(arguments, terminal).create(_settings(arguments))
    terminal.report({"project_url": str(url)}, [f"Created {url}"], as_json=arguments.json)


def _list(arguments: Namespace, terminal: Terminal) -> None:
    workspace = find_workspace(arguments, terminal)
    projects = sorted(workspace.projects(), key=lambda project: project.name)
    listed = [asdict(it) | {"project_url": str(workspace.url_of(it.id))} for it in projects]
    lines = [f"{it['project_url']}  {it['name']}" for it in listed] or ["There are no projects."]
    terminal.report({"projects": listed}, lines, as_json=arguments.json)


def _show(arguments: Namespace, terminal: Terminal) -> None:
    api = find_place(arguments, terminal).api
    _describe(api, api.get("", ProjectInfo), arguments, terminal)


def _set(arguments: Namespace, terminal: Terminal) -> int:
    if (settings := _settings(arguments)) == ProjectSettings():
        return terminal.wrong_usage("Name a setting to change. See: syncline project set --help")
    api = find_place(arguments, terminal).api
    _describe(api, api.request("PATCH", "", settings, ProjectInfo), arguments, terminal)
    return 0


def _describe(api: Api, project: ProjectInfo, arguments: Namespace, terminal: Terminal) -> None:
    shown = {
        "Name": project.name,
        "URL": api.url,
        "Source language": project.default_source_language,
        "Target languages": ", ".join(project.target_languages) or "none",
        "Auto-translate": "on" if project.auto_translate else "off",
        "Allowlist": ", ".join(project.allowlist),
        "Largest file": f"{project.max_file_bytes} bytes",
        "Trusts": "; ".join(
            f"{it.repository_id} on {', '.join(it.refs) or 'any ref'}" for it in project.trusted_repositories
        )
        or "no repository",
    }
    lines = (f"{label + ':':18}{value}" for label, value in shown.items())
    terminal.report(asdict(project) | {"project_url": str(api.url)}, lines, as_json=arguments.json)


def _verify(arguments: Namespace, terminal: Terminal) -> int:
    api, show = find_place(arguments, terminal).api, begin_long_work(terminal)
    commits, faults = 0, list[Fault]()
    position: Position | None = Position()
    while position and len(faults) < _MAX_FAULTS:
        findings = api.request("POST", "/verify", position, Findings)
        commits, position = commits + findings.commits, findings.next
        faults += findings.faults
        show(f"Checked {commits} commits")
    verdict = "The project is damaged, as listed above." if faults else "Every hash and link holds."
    done = "Stopped after" if position else "Checked"
    lines = [*map(str, faults), f"{done} {counted(commits, 'commit')}. {verdict}"]
    report = {"commits": commits, "faults": faults, "complete": position is None}
    terminal.report(report, lines, as_json=arguments.json)
    return 1 if faults else 0


def _delete(arguments: Namespace, terminal: Terminal) -> None:
    api = find_place(arguments, terminal).api
    name = api.get("", ProjectInfo).name
    if not arguments.yes:
        terminal.say(f"This deletes {name} ({api.url}) with all its streams and history, for good.")
        terminal.say("To keep a copy, run `syncline export` first. To go on, type the project's name:")
        if sys.stdin.readline().strip() != name.strip():
            raise SynclineError("Nothing was deleted. Type the name as it is shown, or add --yes.")
    api.request("DELETE", "", None, type(None))
    lines = [f"Deleted {name}. Files in synced folders stay where they are."]
    terminal.report({"deleted": str(api.url)}, lines, as_json=arguments.json)


_TASKS = {
    "create": (_create, "make an empty project"),
    "list": (_list, "list the projects that the token is for"),
    "show": (_show, "show a project's settings"),
    "set": (_set, "change a project's settings"),
    "verify": (_verify, "check every hash and link"),
    "delete": (_delete, "remove a project and all its data"),
}
