"""Pipelined sequential creates, whose names show what was applied, how often and in which order."""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from itertools import count

import covey
from faults.soak.context import NOT_APPLIED, TRANSIENT_ERRORS, RunContext, ensure, remove, retry

BURSTS_PER_PAGE = 20
BURST = 6
PAGES_KEPT = 2  # Further faults then come between a page's writes and its verification.


def serial_and_place(name: str) -> tuple[int, int]:
    serial, place = name.split("-")
    return int(serial), int(place)


@dataclass
class Page:
    """A directory. Each child is named by the client's serial and the server's sequence number."""

    path: str
    acknowledged: set[str] = field(default_factory=set)
    unknown: set[int] = field(default_factory=set)

    def verify(self, names: list[str]) -> None:
        lost = self.acknowledged - set(names)
        assert not lost, f"{self.path} has lost creates that were acknowledged: {lost}"
        in_order = sorted(map(serial_and_place, names), key=lambda entry: entry[1])
        serials = [serial for serial, _ in in_order]
        assert len(serials) == len(set(serials)), f"{self.path} has a write twice: {serials}"
        assert serials == sorted(serials), f"{self.path} is out of order: {serials}"
        extra = {serial_and_place(name)[0] for name in set(names) - self.acknowledged}
        assert extra <= self.unknown, (
            f"{self.path} has creates that were refused: {extra - self.unknown}"
        )


class Ledger:
    def __init__(self, context: RunContext, client, name: str):
        self._context, self._client, self._name = context, client, name
        self._serials = count()

    async def run(self):
        kept = deque()
        for number in count():
            kept.append(Page(f"/ledger-{self._name}-{number}"))
            await ensure(self._client, kept[-1].path)
            for _ in range(BURSTS_PER_PAGE):
                if await self._context.next_tick(ticks=3):
                    await self._burst(kept[-1])
            while len(kept) > (0 if self._context.ending else PAGES_KEPT):
                await self._close(kept.popleft())
            if not kept:
                return

    async def _burst(self, page):
        """A read among the writes must see all those before it, and none after."""
        calls = [self._append(page, next(self._serials)) for _ in range(BURST)]
        middle = self._context.random.randint(1, BURST - 1)
        calls.insert(middle, self._count_entries(page))
        results = await asyncio.gather(*calls)
        if (seen := results[middle]) is not None:
            before, after = (
                [place for place in places if place is not None]
                for places in (results[:middle], results[middle + 1 :])
            )
            assert all(place < seen for place in before), f"a read missed a write: {results}"
            assert all(place >= seen for place in after), f"a read saw a later write: {results}"
            self._context.counts["Reads in order among pipelined writes"] += 1

    async def _append(self, page, serial):
        """Returns the entry's sequence number, or None if the create was not acknowledged."""
        try:
            path = await self._client.create(f"{page.path}/{serial}-", sequential=True)
        except NOT_APPLIED:
            return None
        except covey.OutcomeUnknown:
            page.unknown.add(serial)
            return None
        name = path.rpartition("/")[2]
        page.acknowledged.add(name)
        return serial_and_place(name)[1]

    async def _count_entries(self, page):
        try:
            return (await self._client.get(page.path)).stat.num_children
        except TRANSIENT_ERRORS:
            return None

    async def _close(self, page):
        names = await retry(self._client.children, page.path)
        page.verify(names)
        self._context.counts["Ledger entries found once and in order"] += len(page.acknowledged)
        self._context.counts["Ledger entries of unknown outcome"] += len(page.unknown)
        await asyncio.gather(*(remove(self._client, f"{page.path}/{name}") for name in names))
        await remove(self._client, page.path)
