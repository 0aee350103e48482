import argparse
from collections import defaultdict
from contextlib import closing

import bench
from bench import loop_share, operations, rows
from bench.system import COMMANDS, SystemUnderTest, parse_arguments
from bench.table import medians, print_comparison

GROUPS = rows.GROUPS | loop_share.GROUPS | operations.GROUPS


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=bench.__doc__)
    parser.add_argument("--rows", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--only", choices=COMMANDS, help="leave the other out")
    arguments = parse_arguments(parser)
    groups = [run for name, run in GROUPS.items() if name in arguments.rows]
    figures = defaultdict(dict)
    for name in [arguments.only] if arguments.only else COMMANDS:
        with closing(
            SystemUnderTest(COMMANDS[name], arguments.directory, arguments.effort)
        ) as system:
            times = {run: 1 if run in rows.RUN_ONCE else system.effort.runs for run in groups}
            runs = [run for run in groups for _ in range(times[run])]
            figures[name] = medians(name, (sample for run in runs for sample in run(system)))
    print_comparison("ZooKeeper", figures["zookeeper"], figures["covey"])


main()
