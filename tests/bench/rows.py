"""The rows of the table, in groups that can be run on their own."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.measures import failover, load, memory_mib, start_seconds
from harness.ensemble import Ensemble


@dataclass(frozen=True)
class Effort:
    runs: int
    seconds: float
    warm_up_seconds: float
    many_nodes: int


FULL = Effort(runs=3, seconds=5, warm_up_seconds=30, many_nodes=1_000_000)
QUICK = Effort(runs=1, seconds=1, warm_up_seconds=2, many_nodes=20_000)

Samples = Iterator[tuple[str, str, float]]  # The row's title, its unit, and one run's figure.


class Subject:
    """Covey or ZooKeeper, with at most one ensemble running at a time."""

    def __init__(self, command: Sequence[str], directory: Path, effort: Effort) -> None:
        self.command, self.directory, self.effort = command, directory, effort
        self._cleanup = ExitStack()
        self._warmed: Ensemble | None = None
        self._filled: Ensemble | None = None

    def close(self) -> None:
        self._cleanup.close()
        self._warmed = self._filled = None

    def unstarted(self) -> Ensemble:
        self.close()
        directory = self._cleanup.enter_context(TemporaryDirectory(dir=self.directory))
        ensemble = Ensemble(self.command, Path(directory))
        self._cleanup.callback(ensemble.kill)
        return ensemble

    def warmed(self) -> Ensemble:
        """The same ensemble until close()."""
        if not self._warmed:
            ensemble = self.unstarted()
            ensemble.start()
            load(ensemble.address, read_percent=50, warm_up=0, duration=self.effort.warm_up_seconds)
            self._warmed = ensemble
        return self._warmed

    def filled(self) -> Ensemble:
        """The warmed ensemble, with many nodes."""
        if not self._filled:
            load(self.warmed().address, workload="create", keys=self.effort.many_nodes, keep=True)
            self._filled = self.warmed()
        return self._filled


def timed_load(subject: Subject, address: str, **options: object) -> dict:
    seconds = subject.effort.seconds
    return load(address, duration=seconds, warm_up=seconds / 2, **options)


def throughput(title: str, subject: Subject, **options: object) -> Samples:
    yield title, "/s", timed_load(subject, subject.warmed().address, **options)["per_second"]


def latency(workload: str, subject: Subject) -> Samples:
    address = subject.warmed().followers()[0].address
    result = timed_load(subject, address, workload=workload, connections=1, in_flight=1)
    yield f"One {workload} at a time, median", "µs", result["median_us"]


def start(subject: Subject) -> Samples:
    ensemble = subject.unstarted()
    yield "Start three empty servers", "ms", 1000 * start_seconds(ensemble)
    time.sleep(subject.effort.seconds)  # This is the idling.
    yield "Memory per idle server", "MiB", memory_mib(ensemble)


def signal_leader(how: signal.Signals, subject: Subject) -> Samples:
    return failover_rows(subject.warmed(), how, how.name)


def kill_large_leader(subject: Subject) -> Samples:
    cause = f"SIGKILL with {subject.effort.many_nodes:,} nodes"
    return failover_rows(subject.filled(), signal.SIGKILL, cause)


def failover_rows(ensemble: Ensemble, how: signal.Signals, cause: str) -> Samples:
    seconds, dropped = failover(ensemble, how)
    yield f"Failover after {cause}", "ms", 1000 * seconds
    yield f"Followers that drop their clients after {cause}", "of 2", dropped


def large(subject: Subject) -> Samples:
    nodes = f"{subject.effort.many_nodes:,} nodes"
    subject.close()  # Each run needs an empty tree.
    ensemble = subject.warmed()
    result = load(ensemble.address, workload="create", keys=subject.effort.many_nodes, keep=True)
    yield f"Create {nodes}, 30 x 32", "/s", result["per_second"]
    yield f"Create {nodes}, p99", "ms", result["p99_us"] / 1000
    yield f"Memory per server with {nodes}", "MiB", memory_mib(ensemble)
    yield f"Peak memory per server with {nodes}", "MiB", memory_mib(ensemble, "VmHWM")
    ensemble.kill()
    yield f"Restart all three with {nodes}", "ms", 1000 * start_seconds(ensemble)


ONE_EACH = {"connections": 300, "in_flight": 1}

# Groups run in this order. Failovers come after the loads, because each leaves a cold JVM behind.
GROUPS: dict[str, Callable[[Subject], Samples]] = {
    "start": start,
    "reads": partial(throughput, "Reads, 30 x 32", workload="read"),
    "writes": partial(throughput, "Writes, 30 x 32", workload="write"),
    "mixed": partial(throughput, "90% reads, 30 x 32", workload="mixed"),
    "writes-1k": partial(
        throughput, "Writes of 1 KiB, 30 x 32", workload="write", value_bytes=1024
    ),
    "reads-300": partial(throughput, "Reads, 300 x 1", workload="read", **ONE_EACH),
    "writes-300": partial(throughput, "Writes, 300 x 1", workload="write", **ONE_EACH),
    "read-latency": partial(latency, "read"),
    "write-latency": partial(latency, "write"),
    "sigkill": partial(signal_leader, signal.SIGKILL),
    "sigterm": partial(signal_leader, signal.SIGTERM),
    "sigstop": partial(signal_leader, signal.SIGSTOP),
    "sigkill-large": kill_large_leader,
    "large": large,
}
