"""Servers of Covey or of Apache ZooKeeper on loopback, started from the same zoo.cfg."""

import os
import re
import shutil
import socket
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import randrange

from harness import wait_for
from harness.wire import four_letter_word

ZOOKEEPER_JARS = Path(__file__).resolve().parents[2] / "build" / "zookeeper"

# With this, a server has written each line before a test can see what the line is about.
UNBUFFERED_LOG = {"COVEY_UNBUFFERED_LOG": "true"}

ZOO_CFG = """\
tickTime=2000
initLimit=10
syncLimit=5
maxClientCnxns=0
admin.enableServer=false
4lw.commands.whitelist=srvr,mntr
clientPortAddress=127.0.0.1
"""

TLS = """\
secureClientPort={port}
secureClientPortAddress=127.0.0.1
serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory
ssl.keyStore.location={key_store}
ssl.trustStore.location={key_store}
ssl.clientAuth=none
"""


def covey(*options: str) -> list[str]:
    return ["covey", "server", *options]


def zookeeper(*options: str) -> list[str]:
    return zookeeper_class("server.quorum.QuorumPeerMain", *options)


def zookeeper_class(name: str, *options: str) -> list[str]:
    if not ZOOKEEPER_JARS.is_dir():
        raise FileNotFoundError(f"{ZOOKEEPER_JARS} is missing: run `make zookeeper`")
    java = ["java", "-cp", f"{ZOOKEEPER_JARS}/*", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
    return [*java, *options, f"org.apache.zookeeper.{name}"]


# These flags suit short runs, in which the optimising compiler only competes for the CPUs.
QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g")


def free_ports(count: int) -> list[int]:
    """The ports lie below the ephemeral range, so that no outgoing connection takes one."""
    ports: set[int] = set()
    while len(ports) < count:
        port = randrange(10_000, 32_000)
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) != 0:
                ports.add(port)
    return list(ports)


@dataclass
class Server:
    directory: Path
    address: str
    quorum_address: str
    election_port: int
    secure_port: int | None = None
    process: subprocess.Popen | None = None
    earlier_log_bytes: int = 0

    @property
    def data(self) -> Path:
        return self.directory / "data"

    @property
    def settings(self) -> Path:
        return self.directory / "zoo.cfg"

    @property
    def secure_address(self) -> str:
        return f"127.0.0.1:{self.secure_port}"

    def start(self, command: Sequence[str]) -> None:
        with (self.directory / "log").open("ab") as log:
            self.earlier_log_bytes = log.tell()
            self.process = subprocess.Popen(
                [*command, self.settings], stdout=log, stderr=log, env=os.environ | UNBUFFERED_LOG
            )

    def output(self) -> str:
        """Returns what the server has logged since its latest start."""
        return (self.directory / "log").read_bytes()[self.earlier_log_bytes :].decode()

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(timeout=30) == 0, self.output()
        self.process = None

    def wipe(self) -> None:
        """Empties the data directory, apart from myid."""
        for path in self.data.iterdir():
            if path.name != "myid":
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def mode(self) -> str | None:
        """Returns the mode that `srvr` reports, or None while the server is not serving."""
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.address} ended:\n{(self.directory / 'log').read_text()}")
        try:
            found = re.search(r"^Mode: (\w+)", four_letter_word(self.address, "srvr"), re.MULTILINE)
        except OSError:
            return None
        return found and found[1]

    def zxid(self) -> int:
        """Returns the last zxid that this server has applied. The server must be serving."""
        return int(re.search(r"Zxid: (\w+)", four_letter_word(self.address, "srvr"))[1], 16)


class Ensemble:
    """Servers that are started when a `with` block begins, and killed when it ends."""

    def __init__(
        self, command: Sequence[str], directory: Path, size: int = 3, key_store: Path | None = None
    ) -> None:
        """With a key store, each server also has a port for TLS."""
        self.command = command
        ports = iter(free_ports(4 * size))
        self.servers = [
            Server(
                directory / str(number),
                f"127.0.0.1:{next(ports)}",
                f"127.0.0.1:{next(ports)}",
                next(ports),
                next(ports),
            )
            for number in range(1, size + 1)
        ]
        self.address = ",".join(server.address for server in self.servers)
        members = "".join(
            f"server.{number}={server.quorum_address}:{server.election_port}\n"
            for number, server in enumerate(self.servers, 1)
        )
        for number, server in enumerate(self.servers, 1):
            data = server.directory / "data"
            data.mkdir(parents=True, mode=0o700)
            (data / "myid").write_text(f"{number}\n")
            own = f"dataDir={data}\nclientPort={server.address.rpartition(':')[2]}\n"
            if key_store:
                own += TLS.format(port=server.secure_port, key_store=key_store)
            (server.directory / "zoo.cfg").write_text(ZOO_CFG + own + members)

    def __enter__(self) -> "Ensemble":
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        """Starts the servers that are down, and waits until all of them serve."""
        for server in self.servers:
            if not server.process:
                server.start(self.command)
        for server in self.servers:
            wait_for(server.mode, timeout=120, every=0.002)

    def kill(self) -> None:
        for server in self.servers:
            server.kill()

    def leader(self) -> Server:
        running = [server for server in self.servers if server.process]
        return wait_for(lambda: next((s for s in running if s.mode() == "leader"), None))

    def followers(self) -> list[Server]:
        leader = self.leader()
        return [server for server in self.servers if server.process and server is not leader]
