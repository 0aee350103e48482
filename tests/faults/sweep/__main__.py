"""`make sweep`. It fails if any start is wrong, and prints how often each outcome came."""

import argparse
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random, randrange

from faults.sweep.run import Sweep
from faults.sweep.subjects import LOSES, SUBJECTS
from harness.deployment import Deployment


def outcomes(counts):
    return ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))


def report(sweep):
    singles = {case[0]: counts for case, counts in sweep.counts.items() if len(case) == 1}
    pairs = {case: counts for case, counts in sweep.counts.items() if len(case) == 2}
    for (file, damage), counts in sorted(singles.items()):
        print(f"  {file:<11}{damage:<9}{outcomes(counts)}")
    print(f"  One file: {outcomes(sum(singles.values(), Counter()))}")
    print(f"  Two files: {outcomes(sum(pairs.values(), Counter()))}")
    for case, counts in sorted(pairs.items()):
        if counts[LOSES]:
            print("    Not detected:", " and ".join(" ".join(damage) for damage in case))
    for fault in sweep.faults:
        print(f"FAULT: {fault}")


def main():
    parser = argparse.ArgumentParser(prog="make sweep ARGS=...", description=__doc__)
    parser.add_argument("--seed", type=int, default=randrange(2**32))
    parser.add_argument("--subject", action="append", choices=SUBJECTS, help="the default is all")
    parser.add_argument("--each", type=int, help="the most cases of one damage to one file")
    parser.add_argument("--pairs", type=int, default=100, help="cases with two damaged files")
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}")
    faults = 0
    for name in arguments.subject or SUBJECTS:
        with tempfile.TemporaryDirectory() as top, closing(Deployment(Path(top))) as deployment:
            print(name, flush=True)
            sweep = Sweep(SUBJECTS[name](deployment), Random(arguments.seed))
            sweep.one_file(arguments.each)
            sweep.two_files(arguments.pairs)
            report(sweep)
            faults += len(sweep.faults)
    sys.exit(1 if faults else 0)


main()
