import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import stalls
from harness.usage import raise_descriptor_limit
from scale.report import exit_with_verdict, print_row
from stalls import client_loads, history_loads, replica_loads, tree_loads
from stalls.trial import Trial

LOADS = {
    load.__name__: load
    for module in (tree_loads, client_loads, replica_loads, history_loads)
    for load in module.LOADS
}
COLUMNS = "Seconds", "Stall, CPU ms", "Limit, CPU ms", "Stall, wall ms", "Elections", "Outcome"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="stalls", description=stalls.__doc__)
    parser.add_argument("--loads", nargs="+", choices=LOADS, default=LOADS)
    parser.add_argument("--scale", type=float, default=1, help="multiply every size by this")
    parser.add_argument("--directory", type=Path, default="build/stalls")
    arguments = parser.parse_args()
    if arguments.scale <= 0:
        parser.error("--scale must be above 0")
    return arguments


def run(name: str, directory: Path, scale: float) -> Iterator[str]:
    """Yields the failures."""
    with TemporaryDirectory(dir=directory) as home, Trial(Path(home), scale) as trial:
        try:
            LOADS[name](trial)
        except Exception as error:  # noqa: BLE001 - The remaining loads must still run.
            trial.print_diagnosis()
            yield f"{name}: {error!r}"
    for step in trial.steps:
        stall = step.stall
        figures = (f"{1000 * s:.0f}" for s in (stall.cpu_seconds, step.limit, stall.wall_seconds))
        outcome = "right" if step.is_right else "WRONG"
        print_row(step.title, f"{step.seconds:.1f}", *figures, step.elections, outcome)
        if stall.cpu_seconds >= step.limit:
            yield f"{name}: {step.title}: a server stalled"
        if stall.disconnected:
            yield f"{name}: {step.title}: a client that only pings was disconnected"
        if step.elections:
            yield f"{name}: {step.title}: there was an election"


def main() -> None:
    arguments = parse_arguments()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    raise_descriptor_limit()
    print_row("Load", *COLUMNS)
    print_row("---", *["---:"] * len(COLUMNS))
    failures: list[str] = []
    for name in arguments.loads:
        failures += run(name, arguments.directory.resolve(), arguments.scale)
    exit_with_verdict(failures)


if __name__ == "__main__":
    main()
