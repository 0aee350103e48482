import argparse
import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from bench import etcd, rows
from bench.system import COMMANDS, Effort, SystemUnderTest, parse_arguments
from bench.table import Sample, medians, print_comparison
from harness import compilers, wait_for
from harness.ensemble import free_ports
from harness.usage import processor_seconds, resident_mib

PROGRAMS = compilers.CHECKOUT / "build" / "etcd"
REQUESTS_PER_SECOND = 12_000  # This is an estimate, since the tool takes a count and no duration.

# Reads are serializable, so that like ours they stay on one server.
LOADS = {
    "writes": ("Writes, 30 x 32", ["put", "--key-space-size=2000", "--val-size=100"]),
    "reads": ("Reads, 30 x 32", ["range", "key", "--consistency=s"]),
}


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


def benchmark(ports: list[int], *arguments: str) -> str:
    endpoints = ",".join(f"127.0.0.1:{port}" for port in ports)
    command = [PROGRAMS / "benchmark", f"--endpoints={endpoints}", *arguments]
    report = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    if "Error distribution" in report:
        raise RuntimeError(report)
    return report


def measure_etcd(directory: Path, effort: Effort) -> rows.Samples:
    total = int(effort.seconds * REQUESTS_PER_SECOND)
    with three_servers(directory) as servers:
        ports, pids = list(servers), [server.pid for server in servers.values()]
        body = b'{"key": "a2V5", "value": "' + b"A" * 132 + b'AA=="}'  # "key", and 100 bytes.
        urlopen(f"http://127.0.0.1:{ports[0]}/v3/kv/put", body).close()
        for title, arguments in [load for load in LOADS.values() for _ in range(effort.runs)]:
            before = sum(map(processor_seconds, pids))
            report = benchmark(ports, "--conns=30", "--clients=960", *arguments, f"--total={total}")
            spent = (sum(map(processor_seconds, pids)) - before) / total
            yield Sample(title, "/s", float(re.search(r"Requests/sec:\s*(\S+)", report)[1]))
            for detail, share in ("Median", 50), ("p99", 99):
                seconds = float(re.search(rf" {share}% in (\S+)", report)[1])
                yield Sample(title, "µs", 1e6 * seconds, detail)
            yield Sample(title, "µs", 1e6 * spent, "Servers' CPU for each")
            yield Sample(title, "MiB", max(map(resident_mib, pids)), "Memory")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.etcd", description=etcd.__doc__)
    arguments = parse_arguments(parser)
    theirs = medians("etcd", measure_etcd(arguments.directory, arguments.effort))
    with closing(
        SystemUnderTest(COMMANDS["covey"], arguments.directory, arguments.effort)
    ) as system:
        runs = [rows.GROUPS[name] for name in LOADS for _ in range(system.effort.runs)]
        ours = medians("covey", (sample for run in runs for sample in run(system)))
    print_comparison("etcd", theirs, ours)


main()
