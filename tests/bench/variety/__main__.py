import argparse
import itertools
import sys
from collections.abc import Iterator
from contextlib import closing
from statistics import median

import covey
from bench import variety
from bench.clients import programs
from bench.clients.scenario import DEEP, DIGEST, Scenario
from bench.measures import load
from bench.system import COMMANDS, SystemUnderTest, parse_arguments
from bench.table import number, print_table
from bench.variety.watchers import watching

MEGABYTE = {"value_bytes": 1_000_000, "nodes": 10, "workers": 1}

# The scenarios that need another kind of ensemble come last.
SCENARIOS = {
    "get-empty": Scenario("Get 0 bytes", "get", value_bytes=0),
    "set-empty": Scenario("Set 0 bytes", "set", value_bytes=0),
    "get-10k": Scenario("Get 10 KB", "get", value_bytes=10_000, nodes=200),
    "set-10k": Scenario("Set 10 KB", "set", value_bytes=10_000, nodes=200),
    "get-deep": Scenario("Get, 1 KB path, 34 deep", "get", prefix=DEEP),
    "set-deep": Scenario("Set, 1 KB path, 34 deep", "set", prefix=DEEP),
    "list-100": Scenario("List 100 children", "list", nodes=100),
    "multi-2": Scenario("Multi of 2 sets", "multi", multi_size=2),
    "multi-100": Scenario("Multi of 100 sets", "multi", multi_size=100),
    "churn": Scenario("Create and delete", "churn", nodes=1),
    "get-digest": Scenario("Get, digest ACL", "get", digest=True),
    "set-digest": Scenario("Set, digest ACL", "set", digest=True),
    "watched": Scenario("Set, 30 recursive watchers", "set", watchers=30),
    "sessions": Scenario("Open and close a session", "sessions", nodes=1),
    "registry": Scenario(
        "Registry of 5,000, 200 watchers", "registry", workers=1, nodes=5000, watchers=200
    ),
    "list-100k": Scenario("List 100,000 children", "list", workers=1, nodes=100_000),
    "get-1m": Scenario("Get 1 MB", "get", **MEGABYTE),
    "set-1m": Scenario("Set 1 MB", "set", **MEGABYTE),
    "get-tls": Scenario("Get, TLS", "get", tls=True),
    "set-tls": Scenario("Set, TLS", "set", tls=True),
    "set-five": Scenario("Set, five servers", "set", servers=5),
}

# By column: the language, and Covey's library in it.
INTERFACES = {
    "Wire": None,
    "C": ("C", "covey"),
    "Python": ("Python", "covey"),
    "asyncio": ("Python", "asyncio"),
    "Java": ("Java", "covey"),
}

roots = map("root-{}".format, itertools.count())


def wire_rate(system: SystemUnderTest, scenario: Scenario, parent: str) -> float:
    seconds = system.effort.seconds / 5
    options = {
        "workload": {"get": "read", "set": "write"}.get(scenario.step, scenario.step),
        "keys": scenario.nodes,
        "value_bytes": scenario.value_bytes,
        "multi_size": scenario.multi_size,
    }
    if scenario.step == "registry":
        options["connections"] = scenario.watchers
    elif scenario.workers == 1:
        options |= {"connections": 6, "in_flight": 1}
    else:
        options["watchers"] = scenario.watchers
    if scenario.digest:
        options["digest_file"] = system.directory / "digest"
        options["digest_file"].write_text(DIGEST)
    results = [
        load(**system.access(parent), **options, duration=seconds, warm_up=seconds / 2)
        for _ in range(system.effort.runs)
    ]
    both_ways = 2 if scenario.step in {"churn", "registry"} else 1
    return median(result["per_second"] for result in results) / both_ways


def measure(
    system: SystemUnderTest, scenario: Scenario, commands: dict[str, list | None]
) -> Iterator[tuple[str, float]]:
    ensemble = system.warmed(scenario.servers, scenario.tls)
    parent, root = f"{scenario.prefix}/variety", None
    with covey.connect(ensemble.address) as client:
        if not client.exists(parent):
            client.create(parent, parents=True)
    for column, command in commands.items():
        if not command:
            yield column, wire_rate(system, scenario, parent)
            continue
        if not root or scenario.step == "registry":  # A killed program may leave an instance.
            root = f"{parent}/{next(roots)}"
            scenario.populate(ensemble.address, root)
        with watching(scenario, ensemble, root):
            yield (
                column,
                programs.rate(system, command, scenario, root, system.effort.seconds / 8),
            )


def commands_for(server: str, scenario: Scenario, built: dict, columns: list[str]) -> dict:
    """On ZooKeeper, kazoo stands in for asyncio too. Debian's libzookeeper_mt has no TLS."""
    commands = {}
    for column in columns:
        language, library = INTERFACES[column] or (None, None)
        if not language:
            commands[column] = None
        elif server == "covey":
            commands[column] = [*built[language], library]
        elif (language, scenario.tls) != ("C", True):
            commands[language] = [*built[language], programs.STOCK_LIBRARIES[language]]
    return commands


def cell(ours: float | None, theirs: float | None) -> str:
    if ours and theirs:
        return f"{number(ours)} ({ours / theirs:.1f}x)"
    return number(ours or theirs) if ours or theirs else ""


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.variety", description=variety.__doc__)
    parser.add_argument("--rows", nargs="+", choices=SCENARIOS, default=SCENARIOS)
    parser.add_argument("--columns", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--only", choices=COMMANDS, help="leave the other out")
    arguments = parse_arguments(parser)
    built = programs.build(arguments.directory)
    scenarios = [scenario for name, scenario in SCENARIOS.items() if name in arguments.rows]

    rates = {}
    for server in [arguments.only] if arguments.only else COMMANDS:
        with closing(
            SystemUnderTest(COMMANDS[server], arguments.directory, arguments.effort)
        ) as system:
            for scenario in scenarios:
                commands = commands_for(server, scenario, built, arguments.columns)
                for column, rate in measure(system, scenario, commands):
                    rates[server, scenario, column] = rate
                    print(f"{server}: {scenario.title}: {column}: {number(rate)}", file=sys.stderr)

    def line(scenario: Scenario) -> Iterator[str]:
        yield scenario.title
        for column in arguments.columns:
            theirs = rates.get(("zookeeper", scenario, column.replace("asyncio", "Python")))
            yield cell(rates.get(("covey", scenario, column)), theirs)

    print_table(["Per second", *arguments.columns], (list(line(each)) for each in scenarios))


main()
