"""A quick set of seeds. `docs/guarantees.md` says how to run more, and how to replay one."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.simulation.ledger import MOVERS
from tests.simulation.planted import PLANTED


def simulate(*arguments):
    command = [sys.executable, "-m", "tests.simulation", *map(str, arguments)]
    return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)


@pytest.mark.parametrize("first", [0, MOVERS])
def test_every_promise_holds(first):
    done = simulate(first, 40)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(fault in done.stdout for fault in ("power cut", "handler dies", "job dropped", "message late"))


def test_a_seed_replays_exactly():
    first, second = simulate(7), simulate(7)
    assert first.stdout == second.stdout
    assert len(first.stdout.splitlines()) > 100


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_caught(fault):
    assert "breaks a promise" in simulate(0, 200, "--plant", fault).stdout
