"""Runs schemathesis on a `syncline serve` of its own. It fails on a 5xx, a traceback, or 28 s for a request.

python3 -m venv /tmp/st && /tmp/st/bin/pip install schemathesis
.venv/bin/python -m tests.fuzz.rest_api /tmp/st/bin/st [OPTION of `st run` ...]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from syncline.wire import archive
from tests.support.archives import forged
from tests.support.chat import ChatServer
from tests.support.folders import eventually, write
from tests.support.kapi import Kapi
from tests.support.processes import Machine
from tests.support.repository import Repository

RECIPE = "defaults: {target_languages: [fr]}\ncontent: [{name: ui, path: en.json}]\n"
TEXTS = ["Hi {name}", "{n, plural, one {# <b>file</b>} other {# files}}", "%1$s [a](b) `c`", "{n, plural,"]
# After one of these, most other requests would be refused at the door. So they wait, and the last is last.
CLOSING = r"^DELETE .*/(members|tokens|streams|imports)/|^PUT .*/members/|^PATCH |/(lock|archive)$"
LAST = r"^DELETE .*\{project\}$"
# The description leaves out the bodies that msgspec reads.
BODIES = {
    "imports": archive.Manifest,
    "imports/{id}/blobs": archive.Uploads,
    "imports/{id}/commits": archive.Commits,
    "{project}/export/commits": archive.ExportRequest,
    "{project}/export/blobs": archive.Downloads,
    "{project}/verify": archive.Position,
}


def fill(machine, api, workspace):
    """Gives the project some history. Returns names that exist, by where a request can use them."""
    for text in ("one\n", "two\n"):
        write(machine.folder / "notes", {"a.md": text.encode()})
        machine.sync(machine.folder / "notes")
    repo = Repository(
        machine, machine.folder / "repo", {"en.json": {"a": "A", "b": TEXTS[1]}, "fr.json": {"a": "un"}}
    )
    repo.write({"brand.yaml": "name: House\n", "kapi.yaml": RECIPE}).init().push()
    api.call("POST", f"{api.prefix}/streams", 201, json={"name": "dev"})
    api.call("PATCH", api.prefix, json={"target_languages": ["fr", "pl"], "auto_translate": True})
    eventually(lambda: api.call("GET", f"{api.prefix}/pages?path=a.md&language=fr")["translated"])
    job = api.sync("POST", "translate", 202, json={"locales": ["pl"]})
    manifest = json.loads(forged({})["manifest.json"])
    begun = api.call("POST", f"{api.api}/{workspace}/imports", json=manifest)
    named = {"stream": ["main", "dev"], "path": ["a.md", "en.json"], "key": ["a"], "locale": ["fr"]}
    named |= {"language": ["fr", "pl"], "item": named["path"], "item_name": named["path"]}
    return {f"{place}.{name}": values for name, values in named.items() for place in ("query", "body")} | {
        "path.stream": named["stream"],
        "path.id": [begun["id"]],
        "path.voice": [voice["id"] for voice in api.call("GET", f"{api.api}/{workspace}/voices")],
        "query.push_id": ["3", "4"],
        "body.version": [1, 2, 3, "current"],
        "body.parent": named["stream"],
        "body.into": named["stream"],
        "body.name": ["dev", "new", "a/b"],
        "query.job_id": [job["job_id"]],
        "query.offset": [0, 1],
        "body.target_locale": named["language"],
        "body.format": ["json", "po", "markdown", "android"],
        "body.source": TEXTS,
        "body.text": TEXTS,
    }


def description(api):
    described = api.call("GET", f"{api.api}/openapi.json")
    template = "#/components/schemas/archive.{name}"
    schemas, parts = msgspec.json.schema_components(BODIES.values(), ref_template=template)
    described["components"]["schemas"] |= {f"archive.{name}": part for name, part in parts.items()}
    for route, schema in zip(BODIES, schemas, strict=True):
        body = {"required": True, "content": {"application/json": {"schema": schema}}}
        described["paths"][f"/api/v1/{{workspace}}/{route}"]["post"].setdefault("requestBody", body)
    return json.dumps(described)


def configuration(workspace, project, known):
    lines = ["[parameters]", f'workspace = "{workspace}"', f'project = "{project}"']
    lines += [f'"{name}" = {{dictionary = "d{n}", probability = 0.8}}' for n, name in enumerate(known)]
    lines += [f"[dictionaries.d{n}]\nvalues = {json.dumps(v)}" for n, v in enumerate(known.values())]
    return "\n".join(lines)


def main(st, *options):
    with (
        tempfile.TemporaryDirectory() as scratch,
        ChatServer() as chat,
        Machine(folder := Path(scratch)) as machine,
    ):
        machine.env |= {"XDG_DATA_HOME": scratch, "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
        settings = chat.settings | {"sync_requests_per_minute": "1000000", "page_delay_seconds": "0"}
        server = machine.serve(**{f"SYNCLINE_{name.upper()}": value for name, value in settings.items()})
        api, (_, workspace, project) = (
            Kapi(server.project_url, server.token),
            server.project_url.rsplit("/", 2),
        )
        known = fill(machine.join(server), api, workspace)
        (folder / "schemathesis.toml").write_text(configuration(workspace, project, known))
        (folder / "openapi.json").write_text(description(api))
        command = [
            st,
            "run",
            "openapi.json",
            "--url",
            server.url,
            "-H",
            f"Authorization: Bearer {server.token}",
        ]
        command += ["--checks", "not_a_server_error", "--request-timeout", "28"]
        command += ["--max-redirects", "0", "--seed", "1", "--suppress-health-check", "all"]

        env = os.environ | {"NO_PROXY": "127.0.0.1", "PROJECT_API": api.prefix, "TOKEN": server.token}
        env["SCHEMATHESIS_HOOKS"] = str(Path(__file__).with_name("hooks.py"))

        def run(*choice):
            return subprocess.run([*command, *choice, *options], cwd=folder, env=env).returncode

        # Most of what is made for these breaks their schema, so they get a run of valid requests too.
        failures = run("--include-name-regex", "/(workbench|translate|pages)", "--mode", "positive")
        failures += run("--exclude-name-regex", f"{CLOSING}|{LAST}")
        api.call("GET", api.prefix)  # the token and the project have lasted
        failures += run("--include-name-regex", CLOSING) + run("--include-name-regex", LAST)
        print(*(line for line in server.err.splitlines() if '"level":"INFO"' not in line), sep="\n")
        return failures


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
