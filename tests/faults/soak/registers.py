"""Sets, compare-and-sets and synced reads of one node at a time, recorded for Porcupine."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass
from itertools import count
from typing import TextIO

import covey
from faults.history import ANY_VERSION, Call
from faults.soak.stage import INTERRUPTIONS, REFUSALS, Stage, ensure, persist, remove

# The search is exponential in a register's unknown writes. Past this many, it is only read.
MOST_UNKNOWN = 4
VALUE_BYTES = 4000  # Padding, which makes snapshots fall due.
SECONDS_IN_USE = 1
RETIRED_KEPT = 10  # So that further faults come between a register's writes and its last read.


@dataclass
class Register:
    key: int
    version: int = 0  # The newest that any client has seen.
    unknown: int = 0
    removed: bool = False

    @property
    def path(self):
        return f"/register-{self.key}"


class Registers:
    def __init__(self, stage: Stage, history: TextIO):
        self._stage, self._history = stage, history
        self._current: Register | None = None
        self._values = count()

    async def replace_them(self, client):
        kept = deque()
        for key in count():
            kept.append(Register(key))
            await ensure(client, kept[-1].path)
            self._current = kept[-1]
            await asyncio.sleep(SECONDS_IN_USE)
            while len(kept) > (0 if self._stage.ending else RETIRED_KEPT):
                oldest = kept.popleft()
                await persist(self._read, client, 0, oldest)
                oldest.removed = True
                await remove(client, oldest.path)
            if not kept:
                return

    async def use_them(self, client, number: int, *, only_read: bool = False):
        actions = [self._read, self._set, self._compare_and_set]
        while await self._stage.goes_on():
            if not (register := self._current):
                continue
            may_write = not only_read and register.unknown < MOST_UNKNOWN
            action = self._stage.random.choice(actions) if may_write else self._read
            try:
                await action(client, number, register)
            except INTERRUPTIONS:
                pass  # A failed read says nothing.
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
            self._stage.epochs.add(stat.mzxid >> 32)
        except covey.Conflict:
            call.outcome = "conflict"
        except REFUSALS:
            call.outcome = "refused"
        except covey.OutcomeUnknown:
            call.outcome = "unknown"
            register.unknown += 1
        self._record(call, number, register)

    def _record(self, call, number, register):
        call.ended, call.client, call.key = time.monotonic_ns(), number, register.key
        register.version = max(register.version, call.version)
        self._history.write(call.line())
        self._stage.counts[f"Register {call.kind}s: {call.outcome}"] += 1
