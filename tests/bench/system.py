"""What is measured, and for how long."""

import argparse
import resource
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.measures import load
from harness import ensemble
from harness.certificates import CertificateAuthority
from harness.ensemble import Ensemble
from harness.slow_disk import slow_syncs

LOOPBACK = "IP:127.0.0.1,DNS:localhost"  # Java looks the address up, and checks the name.
COMMANDS = {"zookeeper": ensemble.zookeeper("-Xmx3g"), "covey": ensemble.covey()}


@dataclass(frozen=True)
class Effort:
    runs: int
    seconds: float
    warm_up_seconds: float
    settle_seconds: float  # A server gets this long to give memory back.
    many_nodes: int


FULL = Effort(runs=3, seconds=5, warm_up_seconds=30, settle_seconds=30, many_nodes=1_000_000)
QUICK = Effort(runs=1, seconds=1, warm_up_seconds=2, settle_seconds=1, many_nodes=20_000)


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds `effort` and `directory` to what the parser has."""
    parser.add_argument("--quick", action="store_true", help="one short run, with cold JVMs")
    parser.add_argument(
        "--directory", type=Path, default="build/bench", help="on the disk to be measured"
    )
    arguments = parser.parse_args()
    arguments.effort = QUICK if arguments.quick else FULL
    arguments.directory = arguments.directory.resolve()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    _, max_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max_descriptors, max_descriptors))
    return arguments


class SystemUnderTest:
    """Covey or ZooKeeper, with at most one ensemble running at a time."""

    def __init__(self, command: Sequence[str], directory: Path, effort: Effort) -> None:
        self.command, self.directory, self.effort = command, directory, effort
        self.authority: CertificateAuthority | None = None  # Set while the ensemble has TLS.
        self._cleanup = ExitStack()
        self._warmed: Ensemble | None = None
        self._warmed_kind = ()
        self._filled: Ensemble | None = None

    def close(self) -> None:
        self._cleanup.close()
        self._warmed = self._filled = self.authority = None

    def unstarted(self, size: int = 3, tls: bool = False, slow_disk: bool = False) -> Ensemble:
        self.close()
        directory = Path(self._cleanup.enter_context(TemporaryDirectory(dir=self.directory)))
        self.authority = CertificateAuthority(directory / "authority") if tls else None
        key_store = self.authority and self.authority.issue("server", host=LOOPBACK)
        command = [*slow_syncs(directory), *self.command] if slow_disk else self.command
        servers = Ensemble(command, directory, size, key_store)
        self._cleanup.callback(servers.kill)
        return servers

    def warmed(self, size: int = 3, tls: bool = False, slow_disk: bool = False) -> Ensemble:
        """Returns a warm ensemble, which is reused until close() or a call for another kind."""
        kind = (size, tls, slow_disk)
        if not self._warmed or self._warmed_kind != kind:
            self._warmed, self._warmed_kind = self.unstarted(*kind), kind
            self._warmed.start()
            has_jvm = self.command[0] == "java"
            seconds = self.effort.warm_up_seconds if has_jvm else self.effort.seconds
            load(**self.access(), read_percent=50, warm_up=0, duration=seconds)
        return self._warmed

    def access(self, chroot: str = "") -> dict:
        """The arguments of load() that reach every warmed server."""
        if not self.authority:
            return {"address": self._warmed.address + chroot}
        address = ",".join(server.secure_address for server in self._warmed.servers)
        return {"address": address + chroot, "tls_ca_file": self.authority.certificate}

    def filled(self) -> Ensemble:
        """The warmed ensemble, with many nodes."""
        if not self._filled:
            load(self.warmed().address, workload="create", keys=self.effort.many_nodes, keep=True)
            self._filled = self.warmed()
        return self._filled
