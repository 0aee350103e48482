"""Covey's queue, counter and partitions, beside kazoo's and Curator's on ZooKeeper."""

import argparse
import sys
from contextlib import closing

from bench.clients import programs
from bench.clients.scenario import Scenario
from bench.system import COMMANDS, SystemUnderTest
from bench.table import number, print_table

SCENARIOS = [
    Scenario("queue of 100 jobs, 1 worker", "queue", workers=1, nodes=100),
    Scenario("queue of 100 jobs, 16 workers", "queue", workers=16, nodes=100),
    Scenario("queue of 10,000 jobs, 16 workers", "queue", workers=16, nodes=10_000),
    Scenario("jobs of 64 KiB, 16 workers", "queue", workers=16, nodes=100, value_bytes=65_536),
    Scenario("counter, 1 client", "counter", workers=1),
    Scenario("counter, 50 contenders", "counter", workers=50),
    Scenario("64 partitions, 8 members", "partitions", workers=8, nodes=64),
    Scenario("2,048 partitions, 32 members", "partitions", workers=32, nodes=2048),
]

# Each column has a language and a library.
COLUMNS = {
    "zookeeper": {"kazoo": ("Python", "kazoo"), "Curator": ("Java", "curator")},
    "covey": {
        "Python": ("Python", "covey"),
        "asyncio": ("Python", "asyncio"),
        "Java": ("Java", "covey"),
        "C": ("C", "covey"),
    },
}


def compare(arguments: argparse.Namespace, built: dict[str, list]) -> None:
    jobs = arguments.effort.many_nodes
    # No other library can list such a queue.
    longest = Scenario(f"queue of {jobs:,} jobs, 1 worker", "queue", workers=1, nodes=jobs)
    rates: dict[Scenario, dict[str, float]] = {
        scenario: {} for scenario in [*SCENARIOS, longest] if scenario.step in arguments.steps
    }
    for server, columns in COLUMNS.items():
        with closing(
            SystemUnderTest(COMMANDS[server], arguments.directory, arguments.effort)
        ) as system:
            for scenario, row in rates.items():
                for column, (language, library) in columns.items():
                    if (
                        language not in arguments.languages
                        or (scenario is longest and column != "C")
                        or (scenario.step, column) == ("partitions", "Curator")
                    ):
                        continue
                    program, interval = [*built[language], library], 0.4 * system.effort.seconds
                    row[column] = programs.rate(system, program, scenario, "/recipes", interval)
                    print(column, scenario.title, row[column], file=sys.stderr)

    titles = [*COLUMNS["zookeeper"], *COLUMNS["covey"]]
    print_table(
        ["Workload", *titles],
        (
            [scenario.title, *(cell(row, title) for title in titles)]
            for scenario, row in rates.items()
        ),
    )


def cell(row: dict[str, float], column: str) -> str:
    """A ratio is to the same language's library, or to the faster one if there is none."""
    if column not in row:
        return ""
    rate = f"{number(row[column])}/s"
    rivals = {
        language: row[name] for name, (language, _) in COLUMNS["zookeeper"].items() if name in row
    }
    if column not in COLUMNS["covey"] or not rivals:
        return rate
    language, _ = COLUMNS["covey"][column]
    return f"{rate}, {row[column] / rivals.get(language, max(rivals.values())):.1f}x"
