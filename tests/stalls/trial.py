"""What a load runs in: fresh servers, a scale, and the steps that have been measured."""

import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from harness.ensemble import Server
from harness.web import WebEnsemble
from harness.wire import Session
from stalls.probe import Probe, Stall

# A stall of this many seconds of the loop's CPU time fails the run.
USUAL_LIMIT = 0.05
LARGEST_TRANSACTION_LIMIT = 0.2


class Step(NamedTuple):
    title: str
    seconds: float
    stall: Stall
    limit: float
    elections: int
    is_right: bool


class Trial(ExitStack):
    """Ends the servers, and closes the sessions, when its `with` block ends."""

    def __init__(self, directory: Path, scale: float) -> None:
        super().__init__()
        self.directory, self.scale = directory, scale
        self.ensemble = WebEnsemble(directory, "4lw.commands.whitelist=*")
        self.callback(self.ensemble.kill)
        self.steps: list[Step] = []

    def size(self, usual: int, most: int = sys.maxsize) -> int:
        """Scales a size. `most` is the documented limit, if there is one."""
        return min(max(1, round(usual * self.scale)), most)

    def configure(self, server: Server, *settings: str) -> None:
        with server.settings.open("a") as file:
            file.writelines(f"{line}\n" for line in settings)

    def start(self, *settings: str) -> Server:
        """Starts the servers with these further settings, and returns the leader."""
        for server in self.ensemble.servers:
            self.configure(server, *settings)
        self.ensemble.start()
        return self.ensemble.leader()

    def session(self, server: Server, timeout_ms: int = 40_000) -> Session:
        return self.enter_context(Session(server.address, timeout_ms=timeout_ms))

    def sessions(self, servers: Sequence[Server], count: int, kind=Session) -> list[Session]:
        """Opens sessions on each of the servers in turn."""
        addresses = (servers[number % len(servers)].address for number in range(count))
        with ThreadPoolExecutor(16) as pool:
            return [self.enter_context(session) for session in pool.map(kind, addresses)]

    @contextmanager
    def step(
        self, title: str, limit: float = USUAL_LIMIT, servers: Sequence[Server] = ()
    ) -> Iterator[None]:
        """Measures the servers, or all that run. An exception means that the outcome is wrong."""
        probe = Probe(servers or [server for server in self.ensemble.servers if server.process])
        leaders, began, is_right = self._leaders(), time.monotonic(), False
        try:
            yield
            is_right = True
        finally:
            seconds, stall = time.monotonic() - began, probe.finish()
            self.steps.append(
                Step(title, seconds, stall, limit, self._leaders() - leaders, is_right)
            )

    def print_diagnosis(self) -> None:
        """Prints the exception that is being handled, and the end of each server's log."""
        traceback.print_exc()
        for log in self._logs():
            print(*log.splitlines()[-8:], "", sep="\n", file=sys.stderr)

    def _logs(self) -> list[str]:
        return [log.read_text() for log in sorted(self.directory.glob("*/log"))]

    def _leaders(self) -> int:
        return sum(log.count("leading epoch") for log in self._logs())
