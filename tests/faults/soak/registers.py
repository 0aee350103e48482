"""Sets, compare-and-sets and synced reads of one node at a time, recorded for Porcupine."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass
from itertools import count
from typing import TextIO

import covey
from faults.history import ANY_VERSION, Call
from faults.soak.context import NOT_APPLIED, TRANSIENT_ERRORS, RunContext, ensure, remove, retry

# Porcupine's search is exponential in a register's unknown writes, so a register with this many is
# only read.
MAX_UNKNOWN_WRITES = 4
VALUE_BYTES = 4000  # Values are padded, so that the servers take snapshots.
SECONDS_IN_USE = 1
RETIRED_KEPT = 10  # Further faults then come between a register's writes and its last read.


@dataclass
class Register:
    key: int
    version: int = 0  # The newest version that any client has seen.
    unknown: int = 0
    removed: bool = False

    @property
    def path(self):
        return f"/register-{self.key}"


class Registers:
    def __init__(self, context: RunContext, history: TextIO):
        self._context, self._history = context, history
        self._current: Register | None = None
        self._values = count()

    async def rotate(self, client):
        kept = deque()
        for key in count():
            kept.append(Register(key))
            await ensure(client, kept[-1].path)
            self._current = kept[-1]
            await asyncio.sleep(SECONDS_IN_USE)
            while len(kept) > (0 if self._context.ending else RETIRED_KEPT):
                oldest = kept.popleft()
                await retry(self._read, client, 0, oldest)
                oldest.removed = True
                await remove(client, oldest.path)
            if not kept:
                return

    async def run_client(self, client, number: int, *, only_read: bool = False):
        actions = [self._read, self._set, self._compare_and_set]
        while await self._context.next_tick():
            if not (register := self._current):
                continue
            may_write = not only_read and register.unknown < MAX_UNKNOWN_WRITES
            action = self._context.random.choice(actions) if may_write else self._read
            try:
                await action(client, number, register)
            except TRANSIENT_ERRORS:
                pass  # A failed read tells the checker nothing.
            except covey.NoNode:
                assert register.removed, f"{register.path} has vanished"

    async def _read(self, client, number, register):
        began = time.monotonic_ns()
        await client.sync()
        data, stat = await client.get(register.path)
        call = Call("read", data.decode().rstrip(), stat.version, began=began)
        self._record(call, number, register)

    async def _compare_and_set(self, client, number, register):
        await self._set(client, number, register, register.version)

    async def _set(self, client, number, register, version=None):
        call = Call("write", str(next(self._values)), began=time.monotonic_ns())
        call.expected = ANY_VERSION if version is None else version
        data = call.value.encode().ljust(VALUE_BYTES)
        try:
            stat = await client.set(register.path, data, version=version)
            call.version = stat.version
            self._context.epochs.add(stat.mzxid >> 32)
        except covey.Conflict:
            call.outcome = "conflict"
        except NOT_APPLIED:
            call.outcome = "refused"
        except covey.OutcomeUnknown:
            call.outcome = "unknown"
            register.unknown += 1
        self._record(call, number, register)

    def _record(self, call, number, register):
        call.ended, call.client, call.key = time.monotonic_ns(), number, register.key
        register.version = max(register.version, call.version)
        self._history.write(call.line())
        self._context.counts[f"Register {call.kind}s: {call.outcome}"] += 1
