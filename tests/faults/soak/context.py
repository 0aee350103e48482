"""What the workloads and the nemesis share."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from random import Random

import covey

NOT_APPLIED = (covey.Timeout, covey.Unavailable, covey.SessionExpired)
TRANSIENT_ERRORS = (*NOT_APPLIED, covey.OutcomeUnknown)

TICK_SECONDS = 0.04


class RunContext:
    def __init__(self, seed: int):
        self.random = Random(seed)
        self.counts = Counter()
        self.epochs = set()  # The epochs in which a write was acknowledged.
        self.ending = False
        self._burst_until = 0.0

    def start_burst(self, seconds: float) -> None:
        """Lets the workloads run flat out, so that a fault finds calls in flight."""
        self._burst_until = time.monotonic() + seconds

    async def next_tick(self, ticks: int = 1) -> bool:
        """Waits for a tick, and returns False once the run is ending.

        All workloads share the ticks, so that their calls overlap even under a light load.
        """
        now = time.monotonic()
        for _ in range(ticks):
            await asyncio.sleep(0 if now < self._burst_until else -now % TICK_SECONDS)
            now = time.monotonic()
        return not self.ending


async def retry(call, *arguments, unless=(), **options):
    """Repeats a call until it succeeds, or fails with `unless`."""
    with suppress(unless):
        while True:
            with suppress(*TRANSIENT_ERRORS):
                return await call(*arguments, **options)
            await asyncio.sleep(TICK_SECONDS)
    return None


async def ensure(client, path: str) -> None:
    await retry(client.create, path, unless=covey.NodeExists)


async def remove(client, path: str) -> None:
    await retry(client.delete, path, unless=covey.NoNode)
