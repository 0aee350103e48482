import argparse
import os
import subprocess
import sys
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import covey
from bench import clients
from bench.rows import FULL, QUICK, Subject
from harness import compilers, ensemble

HERE = Path(__file__).parent
USUAL = {"Python": "kazoo", "Java": "curator", "C": "libzookeeper_mt"}


class Row(NamedTuple):
    language: str
    workload: str
    title: str


ROWS = [
    Row("Python", "get", "one get at a time"),
    Row("Python", "pipeline", "100 gets in flight (asyncio)"),
    Row("Python", "lock", "lock and release"),
    Row("Python", "contend", "lock handed on among 50"),
    Row("Java", "get", "one get at a time"),
    Row("Java", "pipeline", "100 gets in flight"),
    Row("Java", "lock", "lock and release"),
    Row("Java", "contend", "lock handed on among 50"),
    Row("C", "get", "one get at a time"),
    Row("C", "pipeline", "100 gets in flight"),
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.clients", description=clients.__doc__)
    parser.add_argument("--languages", nargs="+", choices=USUAL, default=USUAL)
    parser.add_argument("--quick", action="store_true", help="one short run, with cold JVMs")
    parser.add_argument(
        "--directory", type=Path, default="build/bench", help="on the disk to be measured"
    )
    return parser.parse_args()


def build(directory: Path) -> dict[str, list]:
    zookeeper = ["-DTHREADED", "-D_POSIX_C_SOURCE=200809L", "-lzookeeper_mt"]
    return {
        "Python": [sys.executable, HERE / "workloads.py"],
        "Java": [*compilers.java(directory, HERE / "Workloads.java"), "Workloads"],
        "C": [compilers.c(directory, HERE / "workloads.c", *zookeeper)],
    }


def populate(subject: Subject) -> None:
    with covey.connect(subject.warmed().address) as client, client.transaction() as nodes:
        nodes.create("/clients")
        for number in range(2000):
            nodes.create(f"/clients/{number}", os.urandom(100))


def measure(subject: Subject, program: list, library: str, row: Row) -> float:
    servers = subject.warmed()
    address = servers.address if row.workload == "contend" else servers.followers()[0].address
    warm_up_runs = 4 if row.language == "Java" else 1
    interval_ms = int(subject.effort.seconds * 400)
    command = [*program, library, row.workload, address, str(interval_ms)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            lines = list(islice(process.stdout, warm_up_runs, warm_up_runs + subject.effort.runs))
        finally:
            process.kill()
    if len(lines) < subject.effort.runs:
        raise RuntimeError(f"{command} failed")
    rate = median(map(float, lines))
    print(f"{row.language}, {row.title}: {library}: {rate:,.0f}/s", file=sys.stderr)
    return rate


def main() -> None:
    arguments = parse_arguments()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    directory = arguments.directory.resolve()
    effort = QUICK if arguments.quick else FULL
    programs = build(directory)
    rates = {row: [] for row in ROWS if row.language in arguments.languages}

    for server, ours_too in (ensemble.zookeeper("-Xmx3g"), False), (ensemble.covey(), True):
        with closing(Subject(server, directory, effort)) as subject:
            populate(subject)
            for row, figures in rates.items():
                for library in [USUAL[row.language], "covey"][: 1 + ours_too]:
                    figures.append(measure(subject, programs[row.language], library, row))

    print("| Workload | Usual client on ZooKeeper | On Covey | Covey's client on Covey | Ratio |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for row, figures in rates.items():
        cells = " | ".join(f"{rate:,.0f}/s" for rate in figures)
        print(f"| {row.language}, {row.title} | {cells} | {figures[-1] / figures[0]:.1f}x |")


main()
