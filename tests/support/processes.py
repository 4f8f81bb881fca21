"""Runs the installed `syncline` command, as a user would."""

import itertools
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.support.folders import eventually

SYNCLINE = str(Path(sys.executable).with_name("syncline"))


class Background:
    def __init__(self, command, log, **options):
        self.may_log_faults = False
        self._out, self._err = log.with_suffix(".out"), log.with_suffix(".err")
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(command, stdout=out, stderr=err, **options)

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    def wait_for(self, text, timeout=60):
        eventually(lambda: text in self.out + self.err or self.process.poll() is not None, timeout)
        assert text in self.out + self.err, self.err
        return self

    def kill(self):
        assert self.process.poll() is None, self.err
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(20)
        finally:
            self.process.kill()


class Machine(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.env = {"SYNCLINE_GATEWAY_LIMITS": "true"}
        self.prefix = []  # a command that runs each of ours, such as prlimit
        self._numbers = itertools.count()

    def join(self, server):
        """Use this server's project and token from now on."""
        self.url, self.env["SYNCLINE_TOKEN"] = server.project_url, server.token
        return self

    def run(self, *arguments, status=0, cwd=None, **env):
        done = subprocess.run(
            [*self.prefix, SYNCLINE, *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=300,
            **self._options(env, cwd),
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def start(self, *arguments, **env):
        log = self.folder / f"log-{next(self._numbers)}"
        background = Background([*self.prefix, SYNCLINE, *map(str, arguments)], log, **self._options(env))
        self.callback(self._finish, background)
        return background

    def serve(self, *arguments, **env):
        server = self.start("serve", "--json", "--port", 0, *arguments, **env).wait_for("project_url")
        vars(server).update(json.loads(server.out))
        return server

    def sync(self, folder, *arguments, status=0, **env):
        done = self.run(
            "sync", folder, "--url", self.url, "--once", "--json", *arguments, status=status, **env
        )
        return json.loads(done.stdout) if done.stdout else done.stderr

    def watch(self, folder, **env):
        return self.start("sync", folder, "--url", self.url, **env).wait_for("Watching", 120)

    def status(self, folder):
        return json.loads(self.run("status", folder, "--json").stdout)

    def _options(self, env, cwd=None):
        return {"cwd": cwd or self.folder, "env": {**os.environ, **self.env, **env}}

    def _finish(self, background):
        background.stop()
        if not background.may_log_faults:
            assert "Traceback" not in background.err
            assert '"level":"ERROR"' not in background.err


def after(setup):
    """A machine's `prefix` that runs `setup` in the command's process."""
    run = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    return [sys.executable, "-c", f"{setup}\n{run}"]
