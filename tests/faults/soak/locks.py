"""Contenders for one lock. They share a process, so each can see what the others believe."""

from contextlib import suppress

import covey
from faults.soak.context import TRANSIENT_ERRORS, RunContext, ensure

LOCK, GUARDED = "/lock", "/guarded"


class Locks:
    def __init__(self, context: RunContext):
        self._context = context
        self._holds = set()
        self._last_token = 0

    async def contend(self, client):
        await ensure(client, GUARDED)
        while await self._context.next_tick():
            with suppress(*TRANSIENT_ERRORS):
                await self._hold(client, await client.lock(LOCK, timeout=5))

    async def _hold(self, client, hold):
        # A hold can be lost before this task learns of its grant. Such a hold may overlap others.
        rivals = [other for other in self._holds if not other.lost.is_set()]
        if not hold.lost.is_set():
            assert not rivals, f"{hold} was granted beside {rivals}"
            assert hold.token > self._last_token, f"{hold} came after token {self._last_token}"
            self._last_token = hold.token
            self._context.counts["Holds, alone and with a rising token"] += 1
        self._holds.add(hold)
        with suppress(covey.LockLost, *TRANSIENT_ERRORS):
            await self._work(client, hold)
        self._holds.remove(hold)
        try:
            await hold.release()
        except covey.LockLost:
            self._context.counts["Holds that were lost"] += 1

    async def _work(self, client, hold):
        data, read = await client.get(GUARDED)
        await self._context.next_tick(ticks=2)
        written = await client.set(GUARDED, b"%d" % hold.token, fence=hold)
        assert written.version == read.version + 1, f"another holder wrote during {hold}"
        assert hold.token > int(data or 0), f"{hold} wrote after token {data}"
        self._context.counts["Fenced writes"] += 1
