import argparse
import json
import subprocess
import sys
import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from urllib.request import urlopen

from bench import feeds
from bench.etcd import servers as etcd
from bench.feeds import views
from bench.measures import load
from bench.system import COMMANDS, SystemUnderTest, parse_arguments
from bench.table import number, print_table
from harness import compilers
from harness.wire import Session

HERE = Path(__file__).parent


Figures = tuple[float, float, float]


def measure(write: Callable[[], float], reader: Callable[[], list], finish: Callable) -> Figures:
    """Returns the share of the writes that is left, the reader's lag, and its rate in a replay."""
    alone = write()
    command = reader()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as following:
        time.sleep(1)
        followed = write()
        ended = time.perf_counter()
        finish()
        changes = int(following.stdout.read())
    began = time.perf_counter()
    assert int(subprocess.check_output(command)) == changes
    rate = changes / (time.perf_counter() - began)
    return 2 * followed / (alone + write()), began - ended, rate


def measure_covey(system: SystemUnderTest, reader: list) -> Figures:
    system.close()  # Each run has a history of its own.
    ensemble, seconds = system.warmed(), system.effort.seconds / 2
    follower = ensemble.followers()[0]

    def write() -> float:
        return load(ensemble.address, workload="write", duration=seconds, warm_up=0.5)["per_second"]

    def finish() -> None:
        with Session(follower.address) as session:
            session.create("/done")

    return measure(write, lambda: [*reader, follower.address, str(follower.zxid())], finish)


def measure_etcd(directory: Path, seconds: float) -> Figures:
    with etcd.three_servers(directory) as servers:
        ports, total = list(servers), int(seconds * etcd.REQUESTS_PER_SECOND)
        address = f"127.0.0.1:{ports[0]}"

        def put(key: bytes) -> str:
            body = b'{"key": "%s"}' % b64encode(key)
            with urlopen(f"http://{address}/v3/kv/put", body) as reply:
                return json.load(reply)["header"]["revision"]

        return measure(
            lambda: etcd.rate_in(etcd.benchmark(ports, total, *etcd.WRITES)),
            lambda: [etcd.PROGRAMS / "reader", address, put(b"start")],
            lambda: put(b"done"),
        )


def programs(directory: Path, name: str, java_class: str) -> dict[str, list]:
    return {
        "C": [compilers.c(directory, HERE / f"{name}.c")],
        "Java": [*compilers.java(directory, HERE / f"{java_class}.java"), java_class],
        "Python": [sys.executable, HERE / f"{name}.py", "blocking"],
        "asyncio": [sys.executable, HERE / f"{name}.py", "asyncio"],
    }


def print_feeds(system: SystemUnderTest, directory: Path) -> None:
    runs, effort = defaultdict(list), system.effort
    for name, reader in list(programs(directory, "reader", "FeedReader").items()) * effort.runs:
        runs[name].append(measure_covey(system, reader))
        print(name, *runs[name][-1], file=sys.stderr)
    runs["etcd's watch, in Go"] = [
        measure_etcd(directory, effort.seconds) for _ in range(effort.runs)
    ]
    rows = []
    for name, figures in runs.items():
        share, lag, rate = map(median, zip(*figures, strict=True))
        rows.append([name, f"{share:.0%}", f"{number(1000 * lag)} ms", f"{number(rate)}/s"])
    print_table(["Reader", "Writes that remain", "Time to catch up at the end", "Replay"], rows)


def print_views(system: SystemUnderTest, directory: Path) -> None:
    address, rows = system.warmed().followers()[0].address, []
    for name, viewer in programs(directory, "viewer", "SubtreeViewer").items():
        costs = (views.seconds_per_change(address, viewer, size) for size in views.SIZES)
        rows.append([name, *(f"{number(1e6 * cost)} µs" for cost in costs)])
    print_table(["One change to a view", *(f"From {size:,} nodes" for size in views.SIZES)], rows)


def main() -> None:
    tables = {"feeds": print_feeds, "views": print_views}
    parser = argparse.ArgumentParser(prog="bench.feeds", description=feeds.__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    arguments = parse_arguments(parser)
    directory = arguments.directory
    with closing(SystemUnderTest(COMMANDS["covey"], directory, arguments.effort)) as system:
        for name in arguments.tables:
            tables[name](system, directory)


main()
