"""The change feed, for both clients."""

from __future__ import annotations

import threading
from collections import deque
from typing import TYPE_CHECKING

from covey import _native
from covey._connection import Connection, checked_integer
from covey._errors import BadArguments, Cancelled, Closed
from covey._operations import operation
from covey._values import Batch

if TYPE_CHECKING:
    from typing_extensions import Self


class FeedBase:
    """Every change to a branch, once and in order, with one batch for each transaction.

    While other branches change and this one does not, a batch without changes comes every few
    seconds. Save its zxid too, so that your cursor does not grow old.
    """

    def __init__(self, connection: Connection, path: str, first: list[Batch], end: int) -> None:
        self._connection = connection
        self._path = path
        self._batches = deque(first)
        self._end = end  # The next read begins after this zxid.
        self._lock = threading.Lock()
        self._reads: set[_native.Request[list[Batch]]] = set()
        self._closed = False

    @classmethod
    async def _open(
        cls, connection: Connection, path: str, since: int | None, timeout: float | None
    ) -> Self:
        result, native = connection.runner.cancellable_result, connection.native
        if since is None:
            state = await result(native.read_state, path, timeout)
            return cls(connection, path, state, state[0].zxid)
        first = await result(native.read_feed, path, checked_zxid(since), 0)
        return cls(connection, path, first if first[0].changes else [], first[-1].zxid)

    async def _poll(self, timeout: float | None = None) -> Batch:
        """Return the next batch. It has no changes if there were none within `timeout` seconds."""
        while not self._closed:
            with self._lock:
                if self._batches:
                    return self._batches.popleft()
                since = self._end
            batches = await self._read(since, timeout)
            with self._lock:
                if self._end == since:  # Another thread or task may have read the same batches.
                    self._batches.extend(batches)
                    self._end = batches[-1].zxid
        raise Closed("the feed is closed")

    poll = operation(_poll)

    def close(self) -> None:
        """End the feed, and any loop or `poll` that waits for it."""
        self._closed = True
        for request in self._reads.copy():
            request.cancel()

    async def _exit(self, error: BaseException | None) -> None:
        self.close()

    async def _next(self) -> Batch | None:
        """Return the next batch, or None once the feed or its client has been closed."""
        try:
            return await self._poll()
        except Closed:
            return None

    async def _read(self, since: int, wait: float | None) -> list[Batch]:
        started = []

        def start() -> _native.Request[list[Batch]]:
            started.append(request := self._connection.native.read_feed(self._path, since, wait))
            self._reads.add(request)
            if self._closed:
                request.cancel()
            return request

        try:
            return await self._connection.runner.cancellable_result(start)
        except Cancelled:
            if self._closed:
                raise Closed("the feed is closed") from None
            raise
        finally:
            self._reads.difference_update(started)


def checked_zxid(zxid: int) -> int:
    if checked_integer(zxid, 64, "zxid") < 0:
        raise BadArguments(f"a zxid is never negative, and {zxid} is")
    return zxid
