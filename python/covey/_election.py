"""Leader election, for both clients."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from covey._cancellation import Cancellation
from covey._connection import Connection
from covey._entries import Entries
from covey._errors import Cancelled, Closed, CoveyError, LockLost
from covey._holds import HoldBase, HoldT, contenders_of
from covey._operations import operation
from covey._runner import logger
from covey._values import Contender, Leader, Node
from covey._views import TRY_ONCE, ViewBase, ViewT


class ElectionBase:
    """An election, in which this client may be a candidate or only an observer."""

    def __init__(self, connection: Connection, path: str, name: str) -> None:
        self._connection = connection
        self._path = path
        self._name = name
        self._closing = Cancellation()
        self._terms: set[HoldBase] = set()  # The holds with which `run` is at work.

    @operation
    async def leader(self) -> Leader | None:
        """Return the current leader, or None if there is no leader."""
        await self._connection.runner.result(self._connection.native.sync())
        view: ViewBase[Leader | None] = await self._watch(ViewBase)
        view.close()
        return view.value

    @operation
    async def participants(self) -> list[Contender]:
        """Return the leader, and then the other candidates in the order in which they will lead."""
        return await contenders_of(self._connection, self._path)

    def close(self) -> None:
        """End `run`, from any thread. If it is leading, its hold is lost at once."""
        self._closing.cancel()
        for term in self._terms.copy():
            term._revoke()

    async def _exit(self, error: BaseException | None) -> None:
        self.close()

    async def _run(self, cls: type[HoldT], serve: Callable[[HoldT], Awaitable[None]]) -> None:
        """Lead again and again. `serve` does the work of one term, and releases its hold."""
        try:
            while term := await self._next_term(cls):
                try:
                    await serve(term)
                except LockLost as loss:  # noqa: PERF203
                    self._log_hidden_error(loss)
                finally:
                    self._terms.discard(term)
        except Closed:
            if not self._closing.cancelled and await self._client_is_open():
                raise  # The work has used something else that was closed.

    async def _client_is_open(self) -> bool:
        """Unlike the client's state, this also knows of a close that has only begun."""
        try:
            await self._connection.runner.result(self._connection.native.await_connection(0))
        except CoveyError as error:
            return not isinstance(error, Closed)
        return True

    async def _next_term(self, cls: type[HoldT]) -> HoldT | None:
        try:
            with self._closing:
                term = await self._lead(cls, None)
        except Cancelled:
            if self._closing.cancelled:
                return None
            raise
        self._terms.add(term)
        if self._closing.cancelled:  # `close` came too early to see this term.
            self.close()
            return None
        return term

    def _log_hidden_error(self, loss: LockLost) -> None:
        hidden = loss.__context__
        if isinstance(hidden, Exception) and not isinstance(hidden, CoveyError):
            logger.error(
                "the work of %r failed after its hold was lost", self._path, exc_info=hidden
            )

    async def _lead(self, cls: type[HoldT], timeout: float | None) -> HoldT:
        native = await self._connection.runner.cancellable_result(
            self._connection.native.lead, self._path, self._name, timeout
        )
        return cls(self._connection, native)

    async def _watch(self, cls: type[ViewT]) -> ViewT:
        request = self._connection.native.watch_leader(self._path, TRY_ONCE)
        return await cls._open(self._connection, request, _leader)


def _leader(entries: Entries[Node]) -> Leader | None:
    for data, stat in entries.values():
        return Leader(data.decode(errors="replace"), stat.czxid)
    return None
