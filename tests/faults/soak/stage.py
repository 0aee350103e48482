"""What the workloads and the nemesis share."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from random import Random

import covey

REFUSALS = (covey.Timeout, covey.Unavailable, covey.SessionExpired)
INTERRUPTIONS = (*REFUSALS, covey.OutcomeUnknown)

BEAT_SECONDS = 0.04


class Stage:
    def __init__(self, seed: int):
        self.random = Random(seed)
        self.counts = Counter()
        self.epochs = set()  # In which a write was acknowledged.
        self.ending = False
        self._hurry_until = 0.0

    def hurry(self, seconds: float) -> None:
        """Lets the workloads run flat out, so that a fault finds calls in flight."""
        self._hurry_until = time.monotonic() + seconds

    async def goes_on(self, beats: int = 1) -> bool:
        """Rests until a beat that all workloads share, so that even a light load overlaps."""
        now = time.monotonic()
        for _ in range(beats):
            await asyncio.sleep(0 if now < self._hurry_until else -now % BEAT_SECONDS)
            now = time.monotonic()
        return not self.ending


async def persist(call, *arguments, unless=(), **options):
    """Repeats a call until it succeeds, or fails with `unless`."""
    with suppress(unless):
        while True:
            with suppress(*INTERRUPTIONS):
                return await call(*arguments, **options)
            await asyncio.sleep(BEAT_SECONDS)
    return None


async def ensure(client, path: str) -> None:
    await persist(client.create, path, unless=covey.NodeExists)


async def remove(client, path: str) -> None:
    await persist(client.delete, path, unless=covey.NoNode)
