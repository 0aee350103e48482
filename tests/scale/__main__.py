import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import scale
from harness import ensemble
from harness.usage import raise_descriptor_limit
from scale.meter import Meter, Step
from scale.report import exit_with_verdict, print_row
from scale.trials import TRIALS, Trial, full_load

GROWTH = 10
# A larger tree misses the processor's caches more often. Quadratic work would give 100.
MAX_TIME_RATIO = 2.5 * GROWTH
MAX_MEMORY_RATIO = 1.2 * GROWTH
NOISE_SECONDS = 0.02  # A shorter step is judged as if it had taken this long.

# Keeping one snapshot puts a follower behind the log sooner.
SERVER = ensemble.covey("-Dautopurge.snapRetainCount=1", "-DhistoryRetentionBytes=0")


def parse_arguments() -> argparse.Namespace:
    names = [*TRIALS, "load"]
    parser = argparse.ArgumentParser(prog="scale", description=scale.__doc__)
    parser.add_argument("--trials", nargs="+", choices=names, default=names)
    parser.add_argument("--load-minutes", type=float, default=5)
    parser.add_argument("--shrink", type=int, default=1, help="divide every size by this")
    parser.add_argument("--directory", type=Path, default="build/scale", help="needs 30 GB")
    return parser.parse_args()


def measure(directory: Path, run: Callable[[Meter, float], None], size: float) -> dict[str, Step]:
    with (
        TemporaryDirectory(dir=directory) as home,
        ensemble.Ensemble(SERVER, Path(home)) as servers,
        Meter(servers) as meter,
    ):
        try:
            run(meter, size)
        except Exception:
            for server in servers.servers:
                print((server.directory / "log").read_text()[-2000:], file=sys.stderr)
            raise
        return meter.steps


def print_heading(title: str, *columns: str) -> None:
    print()
    print_row(title, *columns, "Bystander, ms", "Elections")
    print_row("---", *["---:"] * (len(columns) + 2))


def compare_sizes(directory: Path, trial: Trial, size: int) -> Iterator[str]:
    """Yields the failures."""
    usual_steps, large_steps = (measure(directory, trial.run, n) for n in (size, GROWTH * size))
    heading = f"{size:,} and {GROWTH * size:,} {trial.of_what}"
    print_heading(heading, "Seconds", "Ratio", "Peak MiB", "Ratio")
    for title, usual in usual_steps.items():
        large = large_steps[title]
        elections = usual.elections + large.elections
        print_row(
            title,
            f"{usual.seconds:.3f}, {large.seconds:.3f}",
            f"{large.seconds / usual.seconds:.1f}",
            f"{usual.peak_mib:.0f}, {large.peak_mib:.0f}",
            f"{large.peak_mib / usual.peak_mib:.1f}",
            f"{1000 * usual.longest_write:.0f}, {1000 * large.longest_write:.0f}",
            elections,
        )
        if large.seconds > MAX_TIME_RATIO * max(usual.seconds, NOISE_SECONDS):
            yield f"{heading}: {title}: time grew faster than the work"
        if large.peak_mib > MAX_MEMORY_RATIO * usual.peak_mib:
            yield f"{heading}: {title}: memory grew faster than the work"
        if elections:
            yield f"{heading}: {title}: there was an election"


def run_full_load(directory: Path, minutes: float) -> Iterator[str]:
    """Yields the failures."""
    print()
    steps = measure(directory, full_load, 60 * minutes)
    print_heading(f"{minutes:g} minutes of full load", "Seconds", "Peak MiB")
    for title, step in steps.items():
        figures = (step.seconds, step.peak_mib, 1000 * step.longest_write, step.elections)
        print_row(title, *(f"{figure:.0f}" for figure in figures))
        if step.elections:
            yield f"Full load: {title}: there was an election"


def main() -> None:
    arguments = parse_arguments()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    directory = arguments.directory.resolve()
    raise_descriptor_limit()
    failures = []
    for name in arguments.trials:
        if trial := TRIALS.get(name):
            failures += compare_sizes(directory, trial, trial.usual_size // arguments.shrink)
        else:
            failures += run_full_load(directory, arguments.load_minutes)
    exit_with_verdict(failures)


if __name__ == "__main__":
    main()
