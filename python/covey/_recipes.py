"""The recipes that the blocking and the asyncio client share. The C library has their protocols."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

from covey import _native
from covey._connection import Connection
from covey._entries import Entries
from covey._errors import BadArguments, CoveyError, Forked, LockLost
from covey._operations import operation
from covey._values import Instance, Leader, Node
from covey._views import TRY_ONCE, ViewBase, ViewT

if TYPE_CHECKING:
    from typing_extensions import Self

HoldT = TypeVar("HoldT", bound="HoldBase")
RegistrationT = TypeVar("RegistrationT", bound="RegistrationBase")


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
    """A lock, a semaphore's permit or a leadership, held until it is released or lost.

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
        cls, connection: Connection, path: str, shared: bool, timeout: float | None
    ) -> Self:
        native = await connection.runner.cancellable_result(
            connection.native.lock, path, timeout, shared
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
        return f"<Hold token={self.token} {'held' if self._native.is_held() else 'not held'}>"

    def check(self) -> None:
        """Raise LockLost unless the hold is still held. This reads the clock and asks no server."""
        self._native.check()

    async def _release(self) -> None:
        """Release the hold, and raise LockLost if it had been lost.

        You may call this again, and from any thread.
        """
        self._released = True
        self._connection.open_recipes.discard(self._native)
        with contextlib.suppress(Forked):
            await self._connection.runner.result(self._native.unlock())

    release = operation(_release)

    async def _exit(self, error: BaseException | None) -> None:
        try:
            await self._release()
        except LockLost:
            # Do not raise LockLost twice, and do not let it replace Ctrl-C or a cancellation.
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


class RegistrationBase:
    """An instance that stays in the registry, through any number of sessions, until closed."""

    def __init__(self, connection: Connection, native: _native.Registration, path: str) -> None:
        self.id: str = path.rpartition("/")[2]
        self._connection = connection
        self._native = native
        connection.open_recipes.add(native)

    async def _close(self) -> None:
        """Remove the instance from the registry. Calling this again is harmless."""
        self._connection.open_recipes.discard(self._native)
        with contextlib.suppress(CoveyError):
            await self._connection.runner.result(self._native.withdraw())

    close = operation(_close)

    async def _exit(self, error: BaseException | None) -> None:
        await self._close()


class ElectionBase:
    """An election, in which this client may be a candidate or only an observer."""

    def __init__(self, connection: Connection, path: str, name: str) -> None:
        self._connection = connection
        self._path = path
        self._name = name

    @operation
    async def leader(self) -> Leader | None:
        """Return the current leader, or None if there is no leader."""
        await self._connection.runner.result(self._connection.native.sync())
        view: ViewBase[Leader | None] = await self._watch(ViewBase)
        view.close()
        return view.value

    async def _lead(self, cls: type[HoldT], timeout: float | None) -> HoldT:
        native = await self._connection.runner.cancellable_result(
            self._connection.native.lead, self._path, self._name, timeout
        )
        return cls(self._connection, native)

    async def _watch(self, cls: type[ViewT]) -> ViewT:
        request = self._connection.native.watch_leader(self._path, TRY_ONCE)
        return await cls._open(self._connection, request, _leader)


class RegistryBase:
    """Services and their running instances, in the layout of Curator's ServiceDiscovery."""

    def __init__(self, connection: Connection, root: str) -> None:
        self._connection = connection
        self._root = root

    def under(self, root: str) -> Self:
        """Return the registry that has this path as its root."""
        return type(self)(self._connection, root)

    async def _register(
        self,
        cls: type[RegistrationT],
        name: str,
        address: str,
        port: int,
        meta: Mapping[str, str] | None,
        instance_id: str | None,
        timeout: float | None,
    ) -> RegistrationT:
        if not isinstance(port, int) or not 0 <= port < 2**16:
            raise BadArguments(f"the port must be a number from 0 to 65535, not {port!r}")
        request = self._connection.native.register(
            self._root, name, instance_id or "", address, port, dict(meta or {}), timeout
        )
        return cls(self._connection, *await self._connection.runner.result(request))

    async def _watch(self, cls: type[ViewT], name: str) -> ViewT:
        request = self._connection.native.watch_service(self._root, name, TRY_ONCE)
        return await cls._open(self._connection, request, _instances)


def _leader(entries: Entries[Node]) -> Leader | None:
    for data, stat in entries.values():
        return Leader(data.decode(errors="replace"), stat.czxid)
    return None


def _instances(entries: Entries[Instance]) -> tuple[Instance, ...]:
    return tuple(entries.values())
