"""Measures the steps of a trial, and notices any election."""

import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness import wait_for
from harness.ensemble import Ensemble
from harness.usage import reset_peak_memory, resident_mib
from harness.wire import Op, Session

BYSTANDER_PAUSE_SECONDS = 0.005


@dataclass(frozen=True)
class Step:
    seconds: float
    peak_mib: float  # The peak of the server that used most.
    longest_write: float  # The bystander's slowest write, in seconds.
    elections: int


def run_bystander(address: str, writes, longest) -> None:
    with Session(address) as session:
        session.create("/bystander")
        while True:
            began = time.perf_counter()
            session.set("/bystander", b"")
            longest.value = max(longest.value, time.perf_counter() - began)
            writes.value += 1
            time.sleep(BYSTANDER_PAUSE_SECONDS)


class Meter:
    """Measures steps while a bystander writes through the leader.

    The bystander has a process of its own, so that no step holds it up.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble
        self.leader = ensemble.leader()
        self.steps: dict[str, Step] = {}
        processes = multiprocessing.get_context("spawn")
        self._writes, self._longest = processes.RawValue("q"), processes.RawValue("d")
        self._bystander = processes.Process(
            target=run_bystander,
            args=(self.leader.address, self._writes, self._longest),
            daemon=True,
        )

    def __enter__(self) -> "Meter":
        self._bystander.start()
        self._wait_for_bystander()
        return self

    def __exit__(self, *_: object) -> None:
        self._bystander.kill()
        self._bystander.join()

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        epoch = self._epoch()
        for pid in self._pids():
            reset_peak_memory(pid)
        self._longest.value = 0
        began = time.perf_counter()
        yield
        seconds = time.perf_counter() - began
        self._wait_for_bystander()
        peak = max(resident_mib(pid, "VmHWM") for pid in self._pids())
        self.steps[title] = Step(seconds, peak, self._longest.value, self._epoch() - epoch)

    def _pids(self) -> list[int]:
        return [server.process.pid for server in self.ensemble.servers if server.process]

    def _epoch(self) -> int:
        with Session(self.leader.address) as session:
            session.call(Op.CLOSE_SESSION)
            return session.last_zxid >> 32

    def _wait_for_bystander(self) -> None:
        writes = self._writes.value
        wait_for(lambda: self._writes.value > writes or not self._bystander.is_alive())
        assert self._bystander.is_alive(), "the bystander was disconnected"
