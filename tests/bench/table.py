"""Figures, and the Markdown that shows them."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple


class Sample(NamedTuple):
    title: str
    unit: str
    figure: float
    detail: str = ""  # Empty for the row's main figure.


Figures = dict[tuple[str, str], Sample]  # By title and detail.


def medians(name: str, samples: Iterable[Sample]) -> Figures:
    """Returns the median of each row's samples, and prints each sample as it comes."""
    runs = defaultdict(list)
    for sample in samples:
        print(f"{name}: {sample.title}: {sample.detail} {shown(sample)}", file=sys.stderr)
        runs[sample.title, sample.detail].append(sample)
    return {
        key: same[0]._replace(figure=median(sample.figure for sample in same))
        for key, same in runs.items()
    }


def number(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def shown(sample: Sample | None) -> str:
    if sample is None:
        return ""
    return number(sample.figure) + ("" if sample.unit == "/s" else " ") + sample.unit


def ratio(ours: Sample | None, theirs: Sample | None) -> str:
    is_known = ours and theirs and ours.figure and theirs.figure
    return f"{ours.figure / theirs.figure:.3g}x" if is_known else ""


def print_table(head: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
    for line in [head, ["---", *["---:"] * (len(head) - 1)], *lines]:
        print("|", " | ".join(line), "|")
    print()


def print_comparison(rival: str, theirs: Figures, ours: Figures) -> None:
    """Prints a table of the main figures, and one of the details with the rival's first."""
    keys = list(theirs | ours)
    pairs = {key: (theirs.get(key), ours.get(key)) for key in keys}
    print_table(
        ["Workload", rival, "Covey", "Ratio"],
        (
            [title, *map(shown, pair), ratio(*reversed(pair))]
            for (title, detail), pair in pairs.items()
            if not detail
        ),
    )
    details = dict.fromkeys(detail for _, detail in keys if detail)
    print_table(
        [f"{rival} / Covey", *details],
        (
            [title, *(" / ".join(map(shown, filter(None, pairs[title, each]))) for each in details)]
            for title in dict.fromkeys(title for title, detail in keys if detail)
        ),
    )
