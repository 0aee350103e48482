"""Follows the memory and descriptors of processes that live through the whole run."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from harness.usage import descriptors, resident_mib

# Each gauge has the growth that it is allowed, since all the clients may move to one server. Twenty
# minutes hold about 900 faults, so a leak of one descriptor or 4 KiB per fault exceeds it.
GAUGES = {"MiB": (resident_mib, 2), "descriptors": (descriptors, 8)}
PARTS = 4


class Trend(NamedTuple):
    title: str
    medians: list[float]  # One for each part of the run. The first part is the warm-up.
    allowance: float

    @property
    def is_flat(self) -> bool:
        return self.medians[-1] <= self.medians[1] + self.allowance

    def __str__(self) -> str:
        return f"{self.title}, by quarter: " + ", ".join(f"{each:.1f}" for each in self.medians)


class Gauges:
    def __init__(self, pids: dict[str, int]):
        self._pids = pids
        self._samples = defaultdict(list)

    def sample(self) -> None:
        for name, pid in self._pids.items():
            for unit, (read, _) in GAUGES.items():
                self._samples[name, unit].append(read(pid))

    def trends(self) -> Iterator[Trend]:
        for (name, unit), samples in self._samples.items():
            size = len(samples)
            parts = (samples[n * size // PARTS : (n + 1) * size // PARTS] for n in range(PARTS))
            yield Trend(f"{name}: {unit}", [median(part) for part in parts], GAUGES[unit][1])
