"""Holds, barriers and registrations, for both flavours. Their protocols are in the C library."""

from __future__ import annotations

import contextlib
from typing import TypeVar

from covey import _native
from covey._connection import Connection
from covey._errors import BadArguments, CoveyError, Forked, LockLost
from covey._operations import operation

HoldT = TypeVar("HoldT", bound="HoldBase")
BarrierT = TypeVar("BarrierT", bound="BarrierBase")
RegistrationT = TypeVar("RegistrationT", bound="RegistrationBase")


class LossBase:
    """Like an Event that is set, for good, once the hold is lost or released."""

    def __init__(self, hold: HoldBase) -> None:
        self._runner = hold._connection.runner
        self._native = hold._native

    def is_set(self) -> bool:
        """Whether the hold is no longer held. It reads the clock, and asks no server."""
        return not self._native.is_held()

    __bool__ = is_set  # So that `if hold.lost:` means what it says.

    @operation
    async def wait(self, timeout: float | None = None) -> bool:
        """Wait until it is set, and return whether it is."""
        loss = self._runner.await_loss(self._native)
        return await self._runner.completes_within(loss, timeout) or self.is_set()


class HoldBase:
    """A lock, a semaphore's permit or a leadership, held until it is released or lost.

    `token` rises from one exclusive holder to the next: pass it to stores that can refuse an old
    one. Leaving the `with` block releases the hold, and raises LockLost if it had been lost.
    """

    def __init__(self, connection: Connection, native: _native.Hold) -> None:
        self.token: int = native.token()
        self._connection = connection
        self._native = native
        self._released = False
        connection.open_recipes.add(native)

    def __repr__(self) -> str:
        return f"<Hold token={self.token} {'held' if self._native.is_held() else 'not held'}>"

    def check(self) -> None:
        """Raise LockLost unless it is held. It reads the clock, and asks no server."""
        self._native.check()

    async def _release(self) -> None:
        """Give it up, and raise LockLost if it had been lost. It may be repeated, on any thread."""
        self._released = True
        self._connection.open_recipes.discard(self._native)
        with contextlib.suppress(Forked):
            await self._connection.runner.result(self._native.unlock())

    release = operation(_release)

    async def _exit(self, error: BaseException | None) -> None:
        try:
            await self._release()
        except LockLost:
            # Neither repeat the news, nor let it replace Ctrl-C or a cancellation.
            if error is None or (isinstance(error, Exception) and not isinstance(error, LockLost)):
                raise


def fence_of(hold: HoldBase | None, connection: Connection) -> _native.Hold | None:
    if hold is None:
        return None
    if not isinstance(hold, HoldBase):
        raise TypeError(f"a fence must be a Hold, not {type(hold).__name__}")
    if hold._connection is not connection:
        raise BadArguments("a fence must be a hold of the client that makes the write")
    return hold._native


class BarrierBase:
    """Membership of a double barrier that every party has entered.

    Leaving the `with` block waits for the others to leave, within the timeout given on entering. If
    the block raises, this member withdraws without waiting.
    """

    def __init__(
        self, connection: Connection, native: _native.Barrier, timeout: float | None
    ) -> None:
        self._connection = connection
        self._native = native
        self._timeout = timeout
        connection.open_recipes.add(native)
        self._left = False

    @classmethod
    async def _enter(
        cls: type[BarrierT], connection: Connection, path: str, parties: int, timeout: float | None
    ) -> BarrierT:
        request = connection.native.barrier(path, parties, timeout)
        return cls(connection, await connection.runner.result(request), timeout)

    async def _leave(self, *, timeout: float | None = None) -> None:
        """Wait until every member is leaving. This one has left, whatever the outcome."""
        if not self._left:
            try:
                await self._connection.runner.result(self._native.leave(timeout))
            finally:
                self.withdraw()

    leave = operation(_leave)

    def withdraw(self) -> None:
        """Leave without waiting for anyone."""
        self._left = True
        self._connection.open_recipes.discard(self._native)
        self._native.release()

    async def _exit(self, error: BaseException | None) -> None:
        if error is None:
            await self._leave(timeout=self._timeout)
        else:
            self.withdraw()


class RegistrationBase:
    """An instance that stays in the registry, through any number of sessions, until closed."""

    def __init__(self, connection: Connection, native: _native.Registration, path: str) -> None:
        self.id: str = path.rpartition("/")[2]
        self._connection = connection
        self._native = native
        connection.open_recipes.add(native)

    async def _close(self) -> None:
        """Leave the registry. It may be repeated."""
        self._connection.open_recipes.discard(self._native)
        with contextlib.suppress(CoveyError):
            await self._connection.runner.result(self._native.withdraw())

    close = operation(_close)

    async def _exit(self, error: BaseException | None) -> None:
        await self._close()
