import argparse
import logging
import os
import shutil
import sys
import time
from pathlib import Path
from random import randrange

from faults import soak
from faults.soak.run import run

LEADER_CHANGES_PER_MINUTE = 15
# A shorter run may miss a rare event by chance, and its processes are still warming up.
MINUTES_FOR_LONG_CHECKS = 5
RARE_EVENTS = [
    "Holds that were lost",
    "Logs truncated",
    "Reconfigurations",
    "Register writes: unknown",
    "Sessions expired",
    "Snapshots installed",
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="faults.soak", description=soak.__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=randrange(10**6))
    parser.add_argument("--directory", type=Path, default="build/faults", help="gets seed-N")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    logging.disable(logging.WARNING)  # The clients report every lost connection.
    directory = arguments.directory.resolve() / f"seed-{arguments.seed}"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    print(f"Seed {arguments.seed}, {arguments.minutes:g} minutes, in {directory}", flush=True)

    began = time.monotonic()
    result = run(directory, 60 * arguments.minutes, arguments.seed)
    cores = sum(os.times()[:4]) / (time.monotonic() - began)
    for title, count in sorted(result.counts.items()):
        print(f"{count:>10,}  {title}")
    print(*result.trends, f"Porcupine: {result.verdict}", f"Cores in use: {cores:.2f}", sep="\n")

    failures = []
    if result.counts["Leader changes"] < LEADER_CHANGES_PER_MINUTE * arguments.minutes:
        failures.append(f"fewer than {LEADER_CHANGES_PER_MINUTE} leader changes a minute")
    if arguments.minutes >= MINUTES_FOR_LONG_CHECKS:
        failures += [f"not flat: {trend}" for trend in result.trends if not trend.is_flat]
        failures += [f"never reached: {name}" for name in RARE_EVENTS if not result.counts[name]]
    else:
        print(f"Growth is not judged in under {MINUTES_FOR_LONG_CHECKS} minutes.")
    for failure in failures:
        print(f"FAILED: {failure}")
    if failures:
        sys.exit(1)
    shutil.rmtree(directory)
    print("PASSED")


main()
