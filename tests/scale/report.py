"""Prints the rows of a Markdown table, and the verdict of a run."""

import sys
from collections.abc import Sequence
from typing import NoReturn


def print_row(title: str, *cells: object) -> None:
    print("|", title.ljust(52), "|", " | ".join(f"{cell:>14}" for cell in cells), "|", flush=True)


def exit_with_verdict(failures: Sequence[str]) -> NoReturn:
    print("", *(f"FAILED: {failure}" for failure in failures), sep="\n")
    print("FAILED" if failures else "PASSED")
    sys.exit(bool(failures))
