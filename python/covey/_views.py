"""The live views that the blocking and the asyncio client share."""

from __future__ import annotations

import contextlib
import copy
import os
import threading
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from covey import _native, _schema
from covey._connection import Connection
from covey._entries import Entries
from covey._errors import Closed, Conflict, CoveyError, Forked, InvalidConfig, NoNode, Timeout
from covey._operations import operation
from covey._runner import Runner, Watch, logger

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")
ViewT = TypeVar("ViewT", bound="ViewBase[Any]")

# This timeout waits for the servers as long as a read would, and for no other process.
TRY_ONCE = 0


class _NoDefault:
    def __repr__(self) -> str:
        return "<required>"


NO_DEFAULT: Any = _NoDefault()


class ViewBase(Generic[T]):
    """A value that follows the servers, and keeps its last good state through outages.

    A view may skip states, but never goes backwards. It stops when it is closed or collected.
    """

    def __init__(
        self, connection: Connection, native: _native.View, build: Callable[[Entries[Any]], T]
    ) -> None:
        self._connection = connection
        self._native = native
        self._build = build
        self._lock = threading.RLock()
        self._pid = os.getpid()
        self._closed = False
        self._revision, _, entries, self._stale, self._error = native.snapshot(0)
        self._entries = Entries[Any]()._updated(entries)
        self._decode_error: InvalidConfig | None = None
        try:
            # The first item is the generation, which rises whenever the value changes.
            self._current: tuple[int, T] = 1, build(self._entries)
        except BaseException:
            native.release()
            raise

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
        return cls(connection, native, lambda nodes: cast("T", nodes))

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
                snapshot = self._native.snapshot(self._revision)
            except Closed:
                self._stale = True
                return self._revision
            revision, partial, changes, self._stale, self._error = snapshot
            self._revision = 0  # If this is interrupted, the next snapshot is a whole one.
            if changes or not partial:
                self._apply(changes, partial)
            self._revision = revision
            return revision

    def _apply(self, changes: dict[str, Any], partial: bool) -> None:
        if not partial:
            changes = dict.fromkeys(self._entries) | changes
        self._entries = self._entries._updated(changes)
        try:
            value = self._build(self._entries)
        except InvalidConfig as error:
            self._decode_error = error.with_traceback(None)
            logger.warning("keeping the last good value: %s", error)
            return
        self._decode_error = None
        generation, previous = self._current
        self._current = generation + self._differ(value, previous), value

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


class ConfigBase(ViewBase[T]):
    """A view of one JSON value, which can also publish that value.

    A stored value that does not fit the config's class is skipped, and `error` says why.
    """

    _path: str
    _cls: Any
    _default: T

    @classmethod
    async def _watch(
        cls, connection: Connection, path: str, value_class: Any, default: Any
    ) -> Self:
        value_class = value_class or _schema.class_of(default)
        _schema.check_class(value_class)
        if default is not NO_DEFAULT:
            _schema.dump(default, value_class, path)

        def build(entries: Entries[Any]) -> Any:
            for node in entries.values():
                return _schema.load(node.data, value_class, path)
            return copy.deepcopy(default)

        request = connection.native.watch_config(path, default is NO_DEFAULT, TRY_ONCE)
        config = await cls._open(connection, request, build)
        config._path, config._cls, config._default = path, value_class, default
        if value_class is not Any:
            # Only Python can check a value against the class. It checks each value as it arrives,
            # so the last good one is known even if nobody reads it.
            runner = connection.runner.internal_runner(connection.native)
            weak = weakref.ref(config)
            config._follow(runner, lambda: (view := weak()) and view._refresh())
        return config

    @operation
    async def set(self, value: T) -> None:
        """Validate and publish a value, creating the node and its parents."""
        json = _schema.dump(value, self._cls, self._path)
        native = self._connection.native
        await self._publish(native.set_config(self._path, json, _native.ANY_VERSION, TRY_ONCE))

    @operation
    async def update(self, change: Callable[[T], T]) -> T:
        """Publish `change(newest value)` and return it. If another writer is first, try again.

        Keys that the class does not know, such as a newer version's, are kept. If the stored value
        is broken or refused, `change` gets the last good value. If the session in which the
        update began ends, it raises SessionExpired and writes nothing.
        """
        update = self._connection.native.update(self._path)
        while True:
            old, stored = await self._read(update)
            new = change(old)
            if new is None and old is not None:
                raise TypeError("the function given to update() must return the new value")
            with contextlib.suppress(Conflict):
                await self._publish(update.write(_schema.dump(new, self._cls, self._path, stored)))
                return new

    def _differ(self, value: T, previous: T) -> bool:
        # In Python 1, 1.0 and True are equal, but in JSON they differ.
        return _schema.canonical(value) != _schema.canonical(previous)

    async def _read(self, update: _native.Update) -> tuple[T, bytes | None]:
        """Return the value that an update starts from, and the node's data if that is JSON."""
        stored = None
        try:
            stored, _ = await self._connection.runner.result(update.read())
            return _schema.load(stored, self._cls, self._path), stored
        except NoNode:
            if self._default is NO_DEFAULT:
                raise
            return copy.deepcopy(self._default), None
        except InvalidConfig:
            return copy.deepcopy(self.value), stored

    async def _publish(self, request: _native.Request[None]) -> None:
        await self._connection.runner.result(request)
        self._refresh()  # Decode this value now, before a bad one can replace it.
