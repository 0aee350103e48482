"""Partitions that are shared out among members, for both clients."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic

from covey import _native
from covey._connection import Connection, checked_integer
from covey._entries import Entries
from covey._errors import Closed, LockLost
from covey._holds import HoldT
from covey._runner import Watch
from covey._values import Node, State
from covey._views import MemberBase, by_name

if TYPE_CHECKING:
    from typing_extensions import Self


class Owned(Mapping[int, HoldT]):
    """The partitions to work on, in order, each with its hold."""

    def __init__(self, member: PartitionsBase[HoldT], holds: dict[int, HoldT], serial: int) -> None:
        self._member = member
        self._holds = holds
        self._serial = serial
        self._was_outdated = False

    def __getitem__(self, partition: int) -> HoldT:
        return self._holds[partition]

    def __iter__(self) -> Iterator[int]:
        return iter(self._holds)

    def __len__(self) -> int:
        return len(self._holds)

    def __repr__(self) -> str:
        return repr(self._holds)

    @property
    def outdated(self) -> bool:
        """Whether a busy loop body should return, and ask for the next mapping.

        Once this has been true, the next mapping comes without a wait, even if it is the same.
        """
        outdated = self._member._is_outdated(self)
        self._was_outdated |= outdated
        return outdated


class PartitionsBase(MemberBase[Owned[HoldT]], Generic[HoldT]):
    """A member's share of the partitions. No partition ever has two owners.

    When a mapping lacks a partition, stop working on it. Its hold stays valid meanwhile, and is
    released when you ask for the next mapping or your callback ends. Only then does the partition
    move. So take the mappings from one place: `changes()`, `on_change`, or reads of `value`.
    """

    _hold_class: type[HoldT]

    def __init__(self, connection: Connection, native: _native.View) -> None:
        self._holds: dict[int, HoldT] = {}  # The holds of the newest mapping.
        # Each of these holds is paired with the serial number of the first mapping that lacks it.
        self._leaving: list[tuple[int, HoldT]] = []
        self._serial = 0
        self._given: Owned[HoldT] | None = None
        self._is_followed = False
        super().__init__(connection, native, self._take_holds, by_name)

    @classmethod
    async def _join(
        cls, connection: Connection, path: str, count: int, name: str, timeout: float | None
    ) -> Self:
        start, count = connection.native.join_partitions, checked_integer(count, 32, "count")
        native = await connection.runner.cancellable_result(start, path, count, name, timeout)
        return cls(connection, native)

    @property
    def value(self) -> Owned[HoldT]:
        """The newest mapping. Beside `changes()` or `on_change`, reading it releases nothing."""
        if self._is_followed:
            return super().value
        self._release_missing_from(self._given)
        self._given = super().value
        return self._given

    def on_change(self, callback: Callable[[Owned[HoldT]], object]) -> Watch:
        """Call `callback` with the current mapping, and then with each new one."""
        self._connection.runner.check_callback(callback)
        self._is_followed = True

        # If the callback fails, its work may not have stopped, so the holds stay until it succeeds.
        def call(owned: Owned[HoldT]) -> object:
            if inspect.iscoroutine(outcome := callback(owned)):
                return finish(outcome, owned)
            self._release_missing_from(owned)
            return None

        async def finish(outcome: Awaitable[Any], owned: Owned[HoldT]) -> None:
            await outcome
            self._release_missing_from(owned)

        return super().on_change(call)

    def close(self) -> None:
        """Leave, and release every hold. The end of a `with` block also waits for the servers."""
        super().close()
        for hold in [*self._holds.values(), *(hold for _, hold in self._leaving)]:
            hold._revoke()

    async def _next(self, seen: int, timeout: float | None) -> tuple[int, Owned[HoldT]] | None:
        self._is_followed = True
        if (given := self._given) is not None:
            self._release_missing_from(given)
            if given._was_outdated and not self._has_ended():
                given._was_outdated, seen = False, 0
        if current := await super()._next(seen, timeout):
            self._given = current[1]
        return current

    def _take_holds(self, entries: Entries[Node]) -> Owned[HoldT]:
        tokens = {int(name): node.stat.czxid for name, node in entries.items()}
        self._serial += 1
        for partition, hold in list(self._holds.items()):
            if tokens.get(partition) != hold.token:
                self._leaving.append((self._serial, hold))
                del self._holds[partition]
        for partition in tokens.keys() - self._holds.keys():
            with contextlib.suppress(LockLost, Closed):  # The entry has gone since the snapshot.
                native = self._native.take_hold(partition, tokens[partition])
                self._holds[partition] = self._hold_class(self._connection, native)
        return Owned(self, dict(sorted(self._holds.items())), self._serial)

    def _differ(self, value: Owned[HoldT], previous: Owned[HoldT]) -> bool:
        return value._holds != previous._holds

    def _release_missing_from(self, owned: Owned[HoldT] | None) -> None:
        """Release the holds that had already gone when this mapping was made."""
        if owned is None or not self._leaving:
            return
        with self._lock:
            for serial, hold in self._leaving:
                if serial <= owned._serial:
                    hold._revoke()
            self._leaving = [pair for pair in self._leaving if pair[0] > owned._serial]

    def _is_outdated(self, owned: Owned[HoldT]) -> bool:
        self._refresh()
        newest = self._current[1]
        has_changed = newest is not owned and self._differ(newest, owned)
        return has_changed or bool(self._leaving) or self._has_ended()

    def _has_ended(self) -> bool:
        return self._closed or self._connection.native.state() == State.CLOSED.value
