"""A wheel, installed with only the dependencies that it declares. It needs a package registry."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.folders import eventually, read, write
from tests.support.repository import Repository

ROOT = Path(__file__).parents[2]


@pytest.fixture
def installed(tmp_path_factory):
    """The `syncline` command."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin/python", "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    pins = ["--constraint", ROOT / "requirements/dev.txt"]
    subprocess.run([*pip, "install", *pins, *folder.glob("*.whl")], check=True)
    return folder / "bin/syncline"


@pytest.mark.timeout(600)
def test_a_wheel_serves_the_editor_syncs_and_translates(installed, machine, profiles, monkeypatch, tmp_path):
    monkeypatch.setattr("tests.support.processes.SYNCLINE", str(installed))
    notes = write(tmp_path / "notes", {"plan.md": b"Monday\n"})
    printed = machine.start("serve", notes, "--port", 0).wait_for("Watching").out
    machine.url, code = re.search(r"--url (\S+) --code (\S+)", printed).groups()

    page = profiles.follow(re.search(r"\S+/app/#/join/\S+", printed)[0])
    page.get_by_role("treeitem", name="plan.md").click()
    page.get_by_role("textbox", name="Editor").click()
    page.keyboard.press("Control+End")
    page.keyboard.type("Tuesday")
    eventually(lambda: read(notes) == {"plan.md": b"Monday\nTuesday"})
    machine.sync(tmp_path / "second", "--code", code)
    assert read(tmp_path / "second") == read(notes)

    repository = Repository(
        machine, shutil.copytree(ROOT / "examples/handbook", tmp_path / "handbook")
    ).init()
    french = repository["locales/fr.json"]
    repository.push()
    (repository.root / "locales/fr.json").unlink()
    repository.pull()
    assert repository["locales/fr.json"] == french
