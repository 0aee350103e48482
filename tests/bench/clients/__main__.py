import argparse
import sys
from contextlib import closing

from bench import clients
from bench.clients import programs, recipes
from bench.clients.programs import STOCK_LIBRARIES
from bench.clients.scenario import Scenario
from bench.system import COMMANDS, SystemUnderTest, parse_arguments
from bench.table import number, print_table

GET = Scenario("one get at a time", "get", workers=1)
PIPELINE = Scenario("100 gets in flight", "pipeline", workers=100)
LOCK = Scenario("lock and release", "lock", workers=1)
CONTEND = Scenario("lock handed on among 50", "contend", workers=50)

STEPS = ("calls", "queue", "counter", "partitions")
ROWS = [
    *(("Python", scenario) for scenario in (GET, PIPELINE, LOCK, CONTEND)),
    *(("Java", scenario) for scenario in (GET, PIPELINE, LOCK, CONTEND)),
    *(("C", scenario) for scenario in (GET, PIPELINE)),
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.clients", description=clients.__doc__)
    parser.add_argument("--languages", nargs="+", choices=STOCK_LIBRARIES, default=STOCK_LIBRARIES)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    arguments = parse_arguments(parser)
    built = programs.build(arguments.directory)
    if "calls" in arguments.steps:
        compare_calls(arguments, built)
    if set(arguments.steps) != {"calls"}:
        recipes.compare(arguments, built)


def compare_calls(arguments: argparse.Namespace, built: dict[str, list]) -> None:
    rates = {row: [] for row in ROWS if row[0] in arguments.languages}

    for server, command in COMMANDS.items():
        with closing(SystemUnderTest(command, arguments.directory, arguments.effort)) as system:
            GET.populate(system.warmed().address, "/clients")
            for (language, scenario), figures in rates.items():
                ours = "asyncio" if (language, scenario) == ("Python", PIPELINE) else "covey"
                for library in [STOCK_LIBRARIES[language], ours][: 1 + (server == "covey")]:
                    program, interval = [*built[language], library], 0.4 * system.effort.seconds
                    figures.append(programs.rate(system, program, scenario, "/clients", interval))
                    print(server, language, library, scenario.title, figures[-1], file=sys.stderr)

    print_table(
        ["Workload", "Usual client on ZooKeeper", "On Covey", "Covey's client on Covey", "Ratio"],
        (
            [
                f"{language}, {scenario.title}",
                *(f"{number(rate)}/s" for rate in figures),
                f"{figures[-1] / figures[0]:.1f}x",
            ]
            for (language, scenario), figures in rates.items()
        ),
    )


main()
