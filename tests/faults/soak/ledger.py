"""Pipelined sequential creates, whose names show what was applied, how often and in which order."""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from itertools import count

import covey
from faults.soak.stage import INTERRUPTIONS, REFUSALS, Stage, ensure, persist, remove

BURSTS_PER_PAGE = 20
BURST = 6
PAGES_KEPT = 2  # So that further faults come between a page's writes and its audit.


def serial_and_place(name: str) -> tuple[int, int]:
    serial, place = name.split("-")
    return int(serial), int(place)


@dataclass
class Page:
    """A directory. Each child is named by the client's serial and the server's sequence number."""

    path: str
    acknowledged: set[str] = field(default_factory=set)
    unknown: set[int] = field(default_factory=set)

    def audit(self, names: list[str]) -> None:
        lost = self.acknowledged - set(names)
        assert not lost, f"{self.path} has lost the acknowledged {lost}"
        in_order = sorted(map(serial_and_place, names), key=lambda entry: entry[1])
        serials = [serial for serial, _ in in_order]
        assert len(serials) == len(set(serials)), f"{self.path} has a write twice: {serials}"
        assert serials == sorted(serials), f"{self.path} is out of order: {serials}"
        extra = {serial_and_place(name)[0] for name in set(names) - self.acknowledged}
        assert extra <= self.unknown, f"{self.path} has the refused {extra - self.unknown}"


class Ledger:
    def __init__(self, stage: Stage, client, name: str):
        self._stage, self._client, self._name = stage, client, name
        self._serials = count()

    async def run(self):
        kept = deque()
        for number in count():
            kept.append(Page(f"/ledger-{self._name}-{number}"))
            await ensure(self._client, kept[-1].path)
            for _ in range(BURSTS_PER_PAGE):
                if await self._stage.goes_on(beats=3):
                    await self._burst(kept[-1])
            while len(kept) > (0 if self._stage.ending else PAGES_KEPT):
                await self._close(kept.popleft())
            if not kept:
                return

    async def _burst(self, page):
        """A read among the writes must see all those before it, and none after."""
        calls = [self._append(page, next(self._serials)) for _ in range(BURST)]
        middle = self._stage.random.randint(1, BURST - 1)
        calls.insert(middle, self._count_entries(page))
        results = await asyncio.gather(*calls)
        if (seen := results[middle]) is not None:
            before, after = (
                [place for place in places if place is not None]
                for places in (results[:middle], results[middle + 1 :])
            )
            assert all(place < seen for place in before), f"a read missed a write: {results}"
            assert all(place >= seen for place in after), f"a read saw ahead: {results}"
            self._stage.counts["Reads in order among pipelined writes"] += 1

    async def _append(self, page, serial):
        """Returns the entry's place, if it was acknowledged."""
        try:
            path = await self._client.create(f"{page.path}/{serial}-", sequential=True)
        except REFUSALS:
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
        except INTERRUPTIONS:
            return None

    async def _close(self, page):
        names = await persist(self._client.children, page.path)
        page.audit(names)
        self._stage.counts["Ledger entries found once and in order"] += len(page.acknowledged)
        self._stage.counts["Ledger entries of unknown outcome"] += len(page.unknown)
        await asyncio.gather(*(remove(self._client, f"{page.path}/{name}") for name in names))
        await remove(self._client, page.path)
