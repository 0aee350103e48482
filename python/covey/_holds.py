"""Locks, semaphores and barriers, for both clients. The C library has their protocols."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from covey import _native
from covey._connection import Connection
from covey._errors import BadArguments, CoveyError, Forked, LockLost
from covey._operations import operation
from covey._values import Contender

if TYPE_CHECKING:
    from typing_extensions import Self

HoldT = TypeVar("HoldT", bound="HoldBase")


class LossBase:
    """An event that is set when the hold is lost or released, and then stays set."""

    def __init__(self, hold: HoldBase) -> None:
        self._runner = hold._connection.runner
        self._native = hold._native

    def is_set(self) -> bool:
        """Return whether the hold has ended. This reads the clock and asks no server."""
        return not self._native.is_held()

    __bool__ = is_set  # This makes `if hold.lost:` test for the loss.

    @operation
    async def wait(self, timeout: float | None = None) -> bool:
        """Wait until the event is set or the timeout passes, and return whether it is set."""
        loss = self._runner.await_loss(self._native)
        return await self._runner.completes_within(loss, timeout) or self.is_set()


class HoldBase:
    """A lock, a permit, a leadership or a partition, held until it is released or lost.

    `token` rises from one exclusive holder to the next. Pass it to any store that can refuse an
    older token. Leaving the `with` block releases the hold, and raises LockLost if the hold had
    been lost.
    """

    def __init__(self, connection: Connection, native: _native.Hold) -> None:
        self.token: int = native.token()
        self._connection = connection
        self._native = native
        self._released = False
        connection.open_recipes.add(native)

    @classmethod
    async def _lock(
        cls,
        connection: Connection,
        path: str | Iterable[str],
        name: str,
        owner: int,
        shared: bool,
        timeout: float | None,
    ) -> Self:
        start, paths = connection.native.lock, _joined(path)
        native = await connection.runner.cancellable_result(
            start, paths, name, owner, timeout, shared
        )
        return cls(connection, native)

    @classmethod
    async def _semaphore(
        cls, connection: Connection, path: str, permits: int, timeout: float | None
    ) -> Self:
        native = await connection.runner.cancellable_result(
            connection.native.semaphore, path, permits, timeout
        )
        return cls(connection, native)

    def __repr__(self) -> str:
        state = "held" if self._native.is_held() else "not held"
        return f"<{type(self).__name__} token={self.token} {state}>"

    def check(self) -> None:
        """Raise LockLost unless the hold is still held. This reads the clock and asks no server."""
        self._native.check()

    async def _release(self) -> None:
        """Release the hold, and raise LockLost if it had been lost.

        You may call this again, and from any thread.
        """
        self._forget()
        with contextlib.suppress(Forked):
            await self._connection.runner.result(self._native.unlock())

    release = operation(_release)

    def _forget(self) -> None:
        """Note that the program has ended the hold, so that its end is no news."""
        self._released = True
        self._connection.open_recipes.discard(self._native)

    def _revoke(self) -> None:
        """End the hold without waiting. To a holder that is still at work, this is a loss."""
        self._connection.open_recipes.discard(self._native)
        with contextlib.suppress(CoveyError):
            self._native.unlock()

    async def _exit(self, error: BaseException | None) -> None:
        try:
            await self._release()
        except CoveyError:
            # Do not replace Ctrl-C, a cancellation, or a LockLost that is already on its way.
            if error is None or (isinstance(error, Exception) and not isinstance(error, LockLost)):
                raise


def _joined(paths: str | Iterable[str]) -> str:
    """Return the paths with a NUL between them, as the C library takes them."""
    if isinstance(paths, bytes) or not isinstance(paths, Iterable):
        raise TypeError(f"expected a str or a list of them, not {type(paths).__name__}")
    paths = [paths] if isinstance(paths, str) else list(paths)
    if (joined := "\0".join(paths)).count("\0") >= len(paths):
        raise BadArguments("a path cannot hold a NUL" if paths else "there is no path to lock")
    return joined


async def contenders_of(connection: Connection, path: str) -> list[Contender]:
    parts = await connection.runner.result(connection.native.contenders(path))
    return [
        Contender(
            name=node.data.decode(errors="replace"),
            token=node.stat.czxid,
            holds=bool(flags & _native.CONTENDER_HOLDS),
            shared=bool(flags & _native.CONTENDER_SHARED),
            session_id=node.stat.ephemeral_owner,
        )
        for _, _, node, flags in parts
    ]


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
        cls, connection: Connection, path: str, parties: int, timeout: float | None
    ) -> Self:
        native = await connection.runner.cancellable_result(
            connection.native.barrier, path, parties, timeout
        )
        return cls(connection, native, timeout)

    async def _leave(self, *, timeout: float | None = None) -> None:
        """Wait until every member is leaving. This member has left, whatever the outcome."""
        if not self._left:
            try:
                await self._connection.runner.cancellable_result(self._native.leave, timeout)
            finally:
                self.withdraw()

    leave = operation(_leave)

    def withdraw(self) -> None:
        """Leave the barrier without waiting for the other members."""
        self._left = True
        self._connection.open_recipes.discard(self._native)
        self._native.release()

    async def _exit(self, error: BaseException | None) -> None:
        if error is None:
            await self._leave(timeout=self._timeout)
        else:
            self.withdraw()
