"""Draws the servers' table of the benchmarks page, from standard input, as an SVG."""

import math
import re
import sys
from html import escape
from itertools import dropwhile, takewhile

LABELS, DECADE, DECADES, ROW, TOP = 360, 140, 3, 20, 52


def speedups(page: str) -> dict[str, float]:
    """Returns each row's speedup: the ratio for a rate, and its inverse for a time or a size."""
    lines = dropwhile(lambda line: not line.startswith("| Workload"), page.splitlines())
    rows = (line.split(" | ") for line in takewhile(str.strip, lines))
    return {
        title.removeprefix("| "): float(found[1]) ** (1 if ours.endswith("/s") else -1)
        for title, _, ours, ratio in rows
        if (found := re.match(r"([\d.e-]+)x", ratio))
    }


def place(speedup: float) -> float:
    return LABELS + DECADE * math.log10(speedup)


def draw(rows: dict[str, float]) -> str:
    width, height = LABELS + DECADES * DECADE + 40, TOP + ROW * len(rows) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        ' font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{LABELS}" y="20" font-size="14" font-weight="bold">'
        "Times faster, or smaller, than ZooKeeper</text>",
    ]
    for mark in (10**power for power in range(DECADES + 1)):
        parts.append(f'<path d="M{place(mark):.0f} {TOP - 6}V{height - 8}" stroke="#ccc"/>')
        parts.append(f'<text x="{place(mark):.0f}" y="40" text-anchor="middle">{mark:,}x</text>')
    for index, (title, speedup) in enumerate(rows.items()):
        y = TOP + ROW * index + 8
        label = f"{speedup:.{int(speedup < 10)}f}x"
        parts += [
            f'<text x="{LABELS - 8}" y="{y + 4}" text-anchor="end">{escape(title)}</text>',
            f'<path d="M{LABELS} {y}H{place(speedup):.0f}" stroke="#2a7ab0" stroke-width="13"/>',
            f'<text x="{place(speedup) + 5:.0f}" y="{y + 4}">{label}</text>',
        ]
    return "\n".join([*parts, "</svg>"])


print(draw(speedups(sys.stdin.read())))
