import argparse
import sys
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median

import bench
from bench import operations, rows
from bench.rows import FULL, QUICK, Subject
from harness import ensemble

GROUPS = rows.GROUPS | operations.GROUPS

Figures = dict[tuple[str, str], float]  # By title and unit.


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=bench.__doc__)
    parser.add_argument("--rows", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--only", choices=["covey", "zookeeper"], help="leave the other out")
    parser.add_argument("--quick", action="store_true", help="one short run, with a cold JVM")
    parser.add_argument(
        "--directory", type=Path, default="build/bench", help="on the disk to be measured"
    )
    return parser.parse_args()


def measure(name: str, subject: Subject, groups: list[str]) -> Figures:
    samples = defaultdict(list)
    for group in groups:
        for _ in range(subject.effort.runs):
            for title, unit, figure in GROUPS[group](subject):
                print(f"{name}: {title}: {shown(figure, unit)}", file=sys.stderr)
                samples[title, unit].append(figure)
    return {row: median(figures) for row, figures in samples.items()}


def shown(figure: float | None, unit: str) -> str:
    if figure is None:
        return ""
    number = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
    return f"{number}{unit}" if unit == "/s" else f"{number} {unit}"


def print_table(theirs: Figures, ours: Figures) -> None:
    lines = [("Workload", "ZooKeeper", "Covey", "Ratio"), ("---", "---:", "---:", "---:")]
    for row in theirs | ours:
        title, unit = row
        ratio = f"{ours[row] / theirs[row]:.3g}x" if ours.get(row) and theirs.get(row) else ""
        lines.append((title, shown(theirs.get(row), unit), shown(ours.get(row), unit), ratio))
    width = max(len(line[0]) for line in lines)
    for title, *cells in lines:
        print("|", title.ljust(width), "|", " | ".join(cell.rjust(11) for cell in cells), "|")


def main() -> None:
    arguments = parse_arguments()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    directory = arguments.directory.resolve()
    groups = [group for group in GROUPS if group in arguments.rows]
    commands = {"zookeeper": ensemble.zookeeper("-Xmx3g"), "covey": ensemble.covey()}
    figures: dict[str, Figures] = defaultdict(dict)
    for name in [arguments.only] if arguments.only else commands:
        subject = Subject(commands[name], directory, QUICK if arguments.quick else FULL)
        with closing(subject):
            figures[name] = measure(name, subject, groups)
    print_table(figures["zookeeper"], figures["covey"])


main()
