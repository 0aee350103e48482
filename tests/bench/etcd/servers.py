"""Runs etcd's servers and its load tool."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from harness import compilers, wait_for
from harness.ensemble import free_ports

PROGRAMS = compilers.CHECKOUT / "build" / "etcd"
REQUESTS_PER_SECOND = 12_000  # This is an estimate, since the tool takes a count and no duration.
WRITES = ["put", "--key-space-size=2000", "--val-size=100"]


def is_healthy(port: int) -> bool:
    try:
        with urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
    except OSError:
        return False


@contextmanager
def three_servers(parent: Path) -> Iterator[dict[int, subprocess.Popen]]:
    """Starts three etcd servers, and yields their processes by client port."""
    ports = iter(free_ports(6))
    peers = {next(ports): f"http://127.0.0.1:{next(ports)}" for _ in range(3)}
    with TemporaryDirectory(dir=parent) as directory, ExitStack() as cleanup:
        servers = {}
        for port, peer in peers.items():
            command = [
                *(PROGRAMS / "server", f"--name={port}", f"--data-dir={directory}/{port}"),
                *(
                    f"--{use}-client-urls=http://127.0.0.1:{port}"
                    for use in ("listen", "advertise")
                ),
                *(f"--{use}-peer-urls={peer}" for use in ("listen", "initial-advertise")),
                "--initial-cluster=" + ",".join(f"{name}={url}" for name, url in peers.items()),
                "--log-level=fatal",
            ]
            servers[port] = cleanup.enter_context(subprocess.Popen(command))
            cleanup.callback(servers[port].kill)
        wait_for(lambda: all(map(is_healthy, servers)), timeout=60)
        yield servers


def benchmark(ports: list[int], total: int, *arguments: str) -> str:
    """Sends `total` requests, 30 x 32, and returns the tool's report."""
    endpoints = ",".join(f"127.0.0.1:{port}" for port in ports)
    command = [
        PROGRAMS / "benchmark",
        f"--endpoints={endpoints}",
        "--conns=30",
        "--clients=960",
        *arguments,
        f"--total={total}",
    ]
    report = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    if "Error distribution" in report:
        raise RuntimeError(report)
    return report


def rate_in(report: str) -> float:
    return float(re.search(r"Requests/sec:\s*(\S+)", report)[1])
