"""Fixtures that run the `covey` on PATH."""

import json
import os
import subprocess
import time
from contextlib import ExitStack

import pytest

from harness import ensemble as ensembles


class Command:
    """`cli("get", "/a")` runs `covey get /a`, and checks its exit status unless that is None."""

    def __init__(self, cleanup):
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("COVEY_") or name == "COVEY_FORCE_SOCKET_THREADS"
        }
        self._cleanup = cleanup

    def __call__(self, *arguments, status=0, stdin=b"", env=None, timeout=60, **options):
        done = subprocess.run(
            ["covey", *map(str, arguments)],
            input=stdin,
            env=self.environment | (env or {}),
            timeout=timeout,
            check=False,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )
        assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
        return done

    def out(self, *arguments, **options):
        return self(*arguments, **options).stdout.decode()

    def error(self, *arguments, status, **options):
        return self(*arguments, status=status, **options).stderr.decode()

    def json(self, *arguments, **options):
        return json.loads(self.out(*arguments, "--json", **options))

    def json_lines(self, *arguments):
        return [json.loads(line) for line in self.out(*arguments, "--json").splitlines()]

    def status(self, *servers):
        addresses = ",".join(server.address for server in servers)
        return self.json("status", "--servers", addresses, status=None)

    def wait_for_finding(self, server, text):
        """Waits until a finding of `covey status` contains the text, and returns that finding."""
        deadline = time.monotonic() + 30
        while True:
            findings = self.status(server)["findings"]
            if found := [finding for finding in findings if text in finding]:
                return found[0]
            assert time.monotonic() < deadline, f"{text!r} is not in {findings}\n{server.output()}"
            time.sleep(0.02)

    def recover(self, server, *options):
        """Runs `covey recover --yes`, and returns its description of what may be lost."""
        return self.error("recover", server.settings, "--yes", *options, status=0)

    def start(self, *arguments, **options):
        return self.spawn(["covey", *arguments], **options)

    def spawn(self, command, env=None, **options):
        """Starts a process that is killed at the end of the test."""
        process = subprocess.Popen(
            list(map(str, command)),
            env=self.environment | (env or {}),
            **{"stdin": subprocess.DEVNULL} | options,
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process


@pytest.fixture
def cli():
    with ExitStack() as cleanup:
        yield Command(cleanup)


@pytest.fixture
def ensemble(cli, tmp_path):
    """Three servers, which `cli` then talks to."""
    with ensembles.Ensemble(ensembles.covey(), tmp_path / "ensemble") as running:
        cli.environment["COVEY_SERVERS"] = running.address
        yield running
