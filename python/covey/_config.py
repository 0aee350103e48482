"""Config values, for both clients."""

from __future__ import annotations

import contextlib
import copy
import os
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from covey import _native
from covey._codecs import NO_DEFAULT, Format, format_of
from covey._connection import Connection, checked_integer, native_version
from covey._entries import Entries
from covey._errors import (
    BadArguments,
    Closed,
    Conflict,
    CoveyError,
    HistoryTrimmed,
    InvalidConfig,
    NoNode,
)
from covey._feed import checked_zxid
from covey._holds import HoldBase, fence_of
from covey._operations import operation
from covey._runner import logger
from covey._values import Batch, Node, Revision
from covey._views import TRY_ONCE, ViewBase

if TYPE_CHECKING:
    from typing_extensions import Self

    from covey._codecs import Codec

T = TypeVar("T")
CachePath = str | os.PathLike[str] | None

# The server searches its whole history, which can take longer than an ordinary call may.
_HISTORY_TIMEOUT_SECONDS = 60


class ConfigBase(ViewBase[T]):
    """A view of one value, which can also publish that value.

    A stored value that the config's class or codec refuses is skipped, and `error` says why.
    """

    def __init__(
        self, connection: Connection, native: _native.View, form: Format, default: T, cached: bool
    ) -> None:
        def build(entries: Entries[Node]) -> Any:
            for node in entries.values():
                return form.load(node.data)
            return copy.deepcopy(default)

        self._format = form
        self._default = default
        self._cached = cached
        self._accepted: Node | None = None  # The node that the value was decoded from.
        self._saving: _native.Request[None] | None = None
        super().__init__(connection, native, build)

    @classmethod
    async def _watch(
        cls,
        connection: Connection,
        path: str,
        value_class: Any,
        codec: Codec[Any] | None,
        default: Any,
        cache: CachePath,
    ) -> Self:
        form = format_of(path, value_class, codec, default)
        if default is not NO_DEFAULT:
            form.dump(default)
        flags = form.flags | (_native.CONFIG_REQUIRED if default is NO_DEFAULT else 0)
        if cache is None:
            request = connection.native.watch_config(path, flags, TRY_ONCE)
        else:
            request = connection.native.watch_cached_config(path, flags, os.fspath(cache), TRY_ONCE)
        native = await connection.runner.result(request)
        config = cls(connection, native, form, default, cache is not None)
        if form.can_refuse or cache is not None:
            # Only Python can check a value against the class or the codec. It checks each value as
            # it arrives, so the last good one is known and saved even if nobody reads it.
            runner = connection.runner.internal_runner(connection.native)
            weak = weakref.ref(config)
            config._follow(runner, lambda: (view := weak()) and view._refresh())
        await config._await_saving()
        return config

    @property
    def version(self) -> int:
        """The version of `value`, for `set`. It is negative while the node is missing.

        Read it before `value`, so that a change between the two reads gives a Conflict.
        """
        self._refresh()
        return node.stat.version if (node := self._accepted) else _native.CONFIG_MISSING

    @operation
    async def set(
        self, value: T, *, version: int | None = None, fence: HoldBase | None = None
    ) -> None:
        """Validate and publish a value, creating the node and its parents.

        With `version`, raise Conflict unless the stored value has that version. With `fence`, raise
        LockLost unless that hold is still held when the write is applied.
        """
        await self._publish(start_write(self._connection, self._format, value, version, fence))

    @operation
    async def update(self, change: Callable[[T], T], *, fence: HoldBase | None = None) -> T:
        """Publish `change(newest value)` and return it. If another writer is first, try again.

        JSON keys that the class does not know, such as a newer version's, are kept. If the stored
        value is broken or refused, `change` gets the last good value. If the session in which the
        update began ends, it raises SessionExpired and writes nothing.
        """
        update = self._connection.native.update(self._format.path)
        update.configure(self._format.flags, fence_of(fence, self._connection))
        while True:
            old, stored = await self._read(update)
            new = change(old)
            if new is None and old is not None:
                raise TypeError("the function given to update() must return the new value")
            with contextlib.suppress(Conflict):
                await self._publish(update.write(self._format.dump(new, stored)))
                return new

    @operation
    async def history(self, *, limit: int = 100) -> list[Revision[T]]:
        """Return the last `limit` stored values that the servers still have, with the newest last.

        Those that the config's class or codec refuses are left out.
        """
        revisions = []
        for zxid, time, _, (change,) in await self._stored(-1, checked_integer(limit, 32, "limit")):
            with contextlib.suppress(InvalidConfig):
                value = self._format.load(change.data or b"")
                revisions.append(
                    Revision(zxid, time, change.stat.version if change.stat else 0, value)
                )
        return revisions

    @operation
    async def rollback(
        self, zxid: int, *, version: int | None = None, fence: HoldBase | None = None
    ) -> T:
        """Publish the value of the revision with this zxid again, byte for byte, and return it.

        `version` and `fence` work as they do for `set`.
        """
        connection, form = self._connection, self._format
        expected, hold = native_version(version), fence_of(fence, connection)
        stored = await self._stored(checked_zxid(zxid), 1)
        if not stored:
            raise HistoryTrimmed(f"the history has no value of {form.path!r} up to zxid {zxid:#x}")
        if stored[0].zxid != zxid:
            raise BadArguments(f"zxid {zxid:#x} is not that of a revision of {form.path!r}")
        data = stored[0].changes[0].data or b""
        value: T = form.load(data)
        await self._publish(
            connection.native.write_config(form.path, data, expected, form.flags, hold, TRY_ONCE)
        )
        return value

    async def _stored(self, through: int, limit: int) -> list[Batch]:
        native, path = self._connection.native, self._format.path
        request = native.node_history(path, through, limit, _HISTORY_TIMEOUT_SECONDS)
        return await self._connection.runner.result(request)

    async def _exit(self, error: BaseException | None) -> None:
        with contextlib.suppress(CoveyError):
            self._refresh()
        try:
            await self._await_saving()
        finally:
            self.close()

    def _differ(self, value: T, previous: T) -> bool:
        return self._format.differ(value, previous)

    def _on_accepted(self, snapshot: _native.Snapshot) -> None:
        self._accepted = next(iter(self._entries.values()), None)
        if self._cached:
            with contextlib.suppress(Closed):
                self._saving = self._native.save(snapshot)

    def _on_refused(self, error: InvalidConfig) -> None:
        logger.warning("keeping the last good value: %s", self._format.without_value(error))

    async def _await_saving(self) -> None:
        saving, self._saving = self._saving, None
        with contextlib.suppress(CoveyError):  # The library logs a failure.
            if saving and not saving.completes_within(0):
                await self._connection.runner.result(saving)

    async def _read(self, update: _native.Update) -> tuple[T, bytes | None]:
        """Return the value that an update starts from, and the node's data if it was readable."""
        stored = None
        try:
            stored, _ = await self._connection.runner.result(update.read())
            return self._format.load(stored), stored
        except NoNode:
            if self._default is NO_DEFAULT:
                raise
            return copy.deepcopy(self._default), None
        except InvalidConfig:
            return copy.deepcopy(self.value), stored

    async def _publish(self, request: _native.Request[None]) -> None:
        await self._connection.runner.result(request)
        self._refresh()  # Decode this value now, before a bad one can replace it.
        await self._await_saving()


def start_write(
    connection: Connection, form: Format, value: object, version: int | None, fence: HoldBase | None
) -> _native.Request[None]:
    data, hold = form.dump(value), fence_of(fence, connection)
    expected = native_version(version)
    return connection.native.write_config(form.path, data, expected, form.flags, hold, TRY_ONCE)
