"""The live views that the blocking and the asyncio client share."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from covey import _native
from covey._connection import Connection
from covey._entries import Entries
from covey._errors import Closed, CoveyError, Forked, InvalidConfig, Timeout
from covey._runner import Runner, Watch
from covey._values import Data, Diff

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")
V = TypeVar("V")
ViewT = TypeVar("ViewT", bound="ViewBase[Any]")
# The entries of a snapshot. An entry that has been removed is None.
Changes = dict[str, Any]
# Gives a snapshot's entries the keys and values that the view shows.
Adapt = Callable[[Changes], Changes]

# This timeout waits for the servers as long as a read would, and for no other process.
TRY_ONCE = 0


class ViewBase(Generic[T]):
    """A value that follows the servers, and keeps its last good state through outages.

    A view may skip states, but never goes backwards. It stops when it is closed or collected.
    """

    def __init__(
        self,
        connection: Connection,
        native: _native.View,
        build: Callable[[Entries[Any]], T],
        adapt: Adapt | None = None,
    ) -> None:
        self._connection = connection
        self._native = native
        self._build = build
        self._adapt = adapt or (lambda changes: changes)
        self._lock = threading.RLock()
        self._pid = os.getpid()
        self._closed = False
        self._revision, _, entries, self._stale, self._error, snapshot = native.snapshot(0)
        self._entries = Entries[Any]()._updated(self._adapt(entries))
        self._decode_error: InvalidConfig | None = None
        try:
            # The first item is the generation, which rises whenever the value changes.
            self._current: tuple[int, T] = 1, build(self._entries)
        except BaseException:
            native.release()
            raise
        self._on_accepted(snapshot)

    @classmethod
    async def _open(
        cls,
        connection: Connection,
        request: _native.Request[_native.View],
        build: Callable[[Entries[Any]], Any],
    ) -> Self:
        return cls(connection, await connection.runner.result(request), build)

    @classmethod
    async def _subtree(cls, connection: Connection, path: str, timeout: float | None) -> Self:
        start = connection.native.watch_subtree
        native = await connection.runner.cancellable_result(start, path, timeout)
        return cls(connection, native, _unchanged)

    @classmethod
    async def _children(cls, connection: Connection, path: str, timeout: float | None) -> Self:
        start = connection.native.watch_children
        native = await connection.runner.cancellable_result(start, path, timeout)
        return cls(connection, native, _unchanged, by_name)

    @classmethod
    async def _node(cls, connection: Connection, path: str) -> Self:
        return await cls._open(
            connection, connection.native.watch_node(path, TRY_ONCE), _only_entry
        )

    @property
    def value(self) -> T:
        """The newest good value. Reading it asks no server."""
        self._refresh()
        return self._current[1]

    @property
    def stale(self) -> bool:
        """Whether the value may be out of date, because the client is cut off or closed."""
        self._refresh()
        return self._stale

    @property
    def error(self) -> CoveyError | None:
        """The reason why the newest state, or a part of it, could not be used, or else None."""
        self._refresh()
        return self._error or self._decode_error

    def on_change(self, callback: Callable[[T], object]) -> Watch:
        """Call `callback` with the current value, and then with each new one."""
        runner = self._connection.runner
        runner.check_callback(callback)
        reported = 0

        def report() -> None:
            nonlocal reported
            self._refresh()
            generation, value = self._current
            if generation != reported and not self._closed:
                reported = generation
                with contextlib.suppress(Closed):
                    runner.call(callback, value)

        return self._follow(runner, report)

    def on_diff(self: ViewBase[Mapping[str, V]], callback: Callable[[Diff[V]], object]) -> Watch:
        """Call `callback` with how the mapping has changed since the last call.

        In the first call, every entry counts as added.
        """
        runner = self._connection.runner
        runner.check_callback(callback)
        if not isinstance(self.value, Entries):
            raise TypeError("on_diff() needs the view of a branch, of children or of a group")
        reported: Entries[V] | None = None

        def report(value: Any) -> object:
            nonlocal reported
            earlier, reported = reported, value
            diff = value._diff_from(earlier or Entries())
            is_news = earlier is None or diff.added or diff.changed or diff.removed
            return callback(diff) if is_news else None

        return self.on_change(report)

    def on_error(self, callback: Callable[[CoveyError], object]) -> Watch:
        """Call `callback` with the current `error`, if there is one, and then with each new one."""
        runner = self._connection.runner
        runner.check_callback(callback)
        reported = None

        def report() -> None:
            nonlocal reported
            if (error := self.error) is not reported and not self._closed:
                reported = error
                if error is not None:
                    with contextlib.suppress(Closed):
                        runner.call(callback, error)

        return self._follow(runner, report)

    def close(self) -> None:
        """Stop following the servers. The last value stays readable."""
        with contextlib.suppress(CoveyError):
            self._refresh()
        self._closed = True
        self._native.release()

    async def _exit(self, error: BaseException | None) -> None:
        self.close()

    def _refresh(self) -> int:
        """Apply the native view's changes, and return the revision that this reaches."""
        if os.getpid() != self._pid:  # Another thread may have held the lock at the fork.
            raise Forked("the view belongs to the parent process; after a fork, connect again")
        with self._lock:
            try:
                revision, partial, changes, self._stale, error, snapshot = self._native.snapshot(
                    self._revision
                )
            except Closed:
                self._stale = True
                return self._revision
            if error is None or str(error) != str(self._error):  # An old error stays one object.
                self._error = error
            self._revision = 0  # If this is interrupted, the next snapshot is a whole one.
            if changes or not partial:
                self._apply(self._adapt(changes), partial, snapshot)
            self._revision = revision
            return revision

    def _apply(self, changes: Changes, partial: bool, snapshot: _native.Snapshot) -> None:
        if not partial:
            changes = dict.fromkeys(self._entries) | changes
        self._entries = self._entries._updated(changes)
        try:
            value = self._build(self._entries)
        except InvalidConfig as error:
            self._decode_error = error.with_traceback(None)
            self._on_refused(error)
            return
        self._decode_error = None
        generation, previous = self._current
        self._current = generation + self._differ(value, previous), value
        self._on_accepted(snapshot)

    def _on_accepted(self, snapshot: _native.Snapshot) -> None:
        """Take note that the value has been built from this snapshot."""

    def _on_refused(self, error: InvalidConfig) -> None:
        """Take note that no value could be built from the newest snapshot."""

    def _differ(self, value: T, previous: T) -> bool:
        return value is not previous if isinstance(value, Entries) else value != previous

    def _follow(self, runner: Runner, on_change: Callable[[], object]) -> Watch:
        """Call `on_change` at once and after each change, until the view or its client closes."""
        watch: Watch = Watch(
            runner, lambda status, _: on_change() if status == _native.PENDING else watch.close()
        )
        watch._attach(self._native.follow)
        return watch

    async def _next(self, seen: int, timeout: float | None) -> tuple[int, T] | None:
        """Return the first value after generation `seen`, or None once the view has closed."""
        runner = self._connection.runner
        _native.milliseconds(timeout)
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            revision = self._refresh()
            if (current := self._current)[0] != seen:
                return current
            left = None if deadline is None else max(deadline - time.monotonic(), 0)
            try:
                finished = await runner.completes_within(self._native.await_change(revision), left)
            except Closed:
                return None
            if not finished:
                raise Timeout(f"the value did not change within {timeout} s")
            if self._refresh() == revision:
                return None


class MemberBase(ViewBase[T]):
    """A view whose client is a member of what it shows, through any number of sessions."""

    def __init__(
        self,
        connection: Connection,
        native: _native.View,
        build: Callable[[Entries[Any]], T],
        adapt: Adapt | None = None,
    ) -> None:
        super().__init__(connection, native, build, adapt)
        connection.open_recipes.add(native)

    @classmethod
    async def _group(
        cls, connection: Connection, path: str, name: str, data: Data, timeout: float | None
    ) -> Self:
        start = connection.native.join_group
        native = await connection.runner.cancellable_result(start, path, name, data, timeout)
        return cls(connection, native, _unchanged, _data_by_name)

    def close(self) -> None:
        """Leave, without waiting for the servers. The end of a `with` block does wait for them."""
        self._connection.open_recipes.discard(self._native)
        super().close()

    async def _exit(self, error: BaseException | None) -> None:
        with contextlib.suppress(CoveyError):
            leaving = self._native.close()
            self.close()
            await self._connection.runner.result(leaving)


def _unchanged(entries: Entries[Any]) -> Any:
    return entries


def _only_entry(entries: Entries[Any]) -> Any:
    return next(iter(entries.values()), None)


def by_name(changes: Changes) -> Changes:
    return {path.rpartition("/")[2]: entry for path, entry in changes.items()}


def _data_by_name(changes: Changes) -> Changes:
    return {name: node and node.data for name, node in by_name(changes).items()}
