"""Covey for asyncio, with the names, values and errors of the blocking client.

A call that opens something, such as a lock or a view, can be awaited or entered with `async with`.
A client belongs to the event loop that connected it, and its callbacks run on that loop.
"""

from __future__ import annotations

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from covey import _config, _election, _feed, _holds, _partitions, _registry, _views, _work, _znodes
from covey._codecs import NO_DEFAULT, Codec
from covey._connection import Connection, Options
from covey._errors import LockLost
from covey._loop_runner import LoopRunner
from covey._operations import Asynchronous, Coro
from covey._runner import Watch
from covey._values import Batch, Data, Instance, Leader, Node

if TYPE_CHECKING:
    from _typeshed import DataclassInstance
    from typing_extensions import Self, Unpack

__all__ = [
    "Barrier",
    "Client",
    "Config",
    "Counter",
    "Election",
    "Feed",
    "Group",
    "Hold",
    "Job",
    "KeptNode",
    "Opening",
    "Partitions",
    "Queue",
    "Registration",
    "Registry",
    "Service",
    "Transaction",
    "View",
    "connect",
]

T = TypeVar("T")
DataclassT = TypeVar("DataclassT", bound="DataclassInstance")
BlockT = TypeVar("BlockT", bound="_Block")


def connect(servers: str, **options: Unpack[Options]) -> Opening[Client]:
    """Connect as `covey.connect` does, with the same options."""

    async def open_client() -> Client:
        connection = Connection(servers, options, LoopRunner())
        await connection.open()
        return Client(connection)

    return Opening(open_client())


class Opening(Coro[BlockT], Generic[BlockT]):
    """A coroutine whose result may also be entered directly, with `async with`."""

    def __init__(self, coroutine: Coro[BlockT]) -> None:
        self._coroutine = coroutine

    def __await__(self) -> Generator[Any, Any, BlockT]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()

    async def __aenter__(self) -> BlockT:
        self._opened = await self._coroutine
        return await self._opened.__aenter__()

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        await self._opened.__aexit__(kind, error, trace)


class _Block(Asynchronous):
    """A base class whose `async with` block ends by calling the shared `_exit`."""

    if TYPE_CHECKING:

        async def _exit(self, error: BaseException | None) -> None: ...

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        await self._exit(error)


class Loss(_holds.LossBase, Asynchronous):
    __doc__ = _holds.LossBase.__doc__


class Hold(_holds.HoldBase, _Block):
    """The asyncio form of `covey.Hold`.

    A loss also cancels the body of the `async with` block, which then raises LockLost.
    """

    _loss_watch: Watch | None = None
    _interrupted: asyncio.Task[Any] | None = None

    @property
    def lost(self) -> Loss:
        """The event that is set once the hold is lost or released: `await hold.lost.wait()`."""
        return Loss(self)

    async def __aenter__(self) -> Self:
        task = asyncio.current_task()

        def interrupt(_status: int, _reason: str) -> None:
            if task and not self._released:
                self._interrupted = task
                task.cancel()

        runner = self._connection.runner
        assert isinstance(runner, LoopRunner)
        self._loss_watch = Watch(runner, interrupt)
        self._loss_watch._attach(lambda _, tag: self._native.notify_loss(runner.losses, tag))
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._loss_watch:
            self._loss_watch.close()
        task, self._interrupted = self._interrupted, None
        if task and not _uncancel(task) and isinstance(error, asyncio.CancelledError):
            try:
                await self._release()
                self.check()  # `_release` does not raise for a hold that was revoked.
            except LockLost as loss:
                raise loss from None
        await self._exit(error)


def _uncancel(task: asyncio.Task[Any]) -> int:
    """Undo one cancellation of the task, and return how many others remain."""
    if sys.version_info >= (3, 11):
        return task.uncancel()
    return 0


class Barrier(_holds.BarrierBase, _Block):
    __doc__ = _holds.BarrierBase.__doc__


class Registration(_registry.RegistrationBase, _Block):
    __doc__ = _registry.RegistrationBase.__doc__


class KeptNode(_registry.KeptNodeBase, _Block):
    __doc__ = _registry.KeptNodeBase.__doc__


class Job(_work.JobBase, Hold):
    __doc__ = _work.JobBase.__doc__


class Queue(_work.QueueBase, Asynchronous):
    __doc__ = _work.QueueBase.__doc__

    def take(self, *, timeout: float | None = None) -> Opening[Job]:
        """Wait for a job, and hold it."""
        return Opening(self._take(Job, timeout))


class Counter(_work.CounterBase, Asynchronous):
    __doc__ = _work.CounterBase.__doc__


class Transaction(_znodes.TransactionBase, _Block):
    __doc__ = _znodes.TransactionBase.__doc__


class View(_views.ViewBase[T], _Block):
    __doc__ = _views.ViewBase.__doc__

    async def changes(self, *, timeout: float | None = None) -> AsyncIterator[T]:
        """Yield the values that `covey.View.changes` does, for `async for`."""
        seen = 0
        while current := await self._next(seen, timeout):
            seen, value = current
            yield value


class Config(_config.ConfigBase[T], View[T]):
    __doc__ = _config.ConfigBase.__doc__


class Service(_registry.ServiceBase, View[tuple[Instance, ...]]):
    __doc__ = _registry.ServiceBase.__doc__


class Group(_views.MemberBase[Mapping[str, bytes]], View[Mapping[str, bytes]]):
    """Membership of a group, and a view of its members as a mapping from each name to its data."""


class Partitions(_partitions.PartitionsBase[Hold], View[_partitions.Owned[Hold]]):
    __doc__ = _partitions.PartitionsBase.__doc__
    _hold_class = Hold


class Feed(_feed.FeedBase, _Block):
    __doc__ = _feed.FeedBase.__doc__

    async def __aiter__(self) -> AsyncIterator[Batch]:
        while batch := await self._next():
            yield batch


class Election(_election.ElectionBase, _Block):
    __doc__ = _election.ElectionBase.__doc__

    def lead(self, *, timeout: float | None = None) -> Opening[Hold]:
        """Become a candidate, and wait until this client is elected."""
        return Opening(self._lead(Hold, timeout))

    async def run(self, work: Callable[[Hold], Awaitable[object]]) -> None:
        """Lead and work again and again, as `covey.Election.run` does. A loss cancels the work."""

        async def serve(term: Hold) -> None:
            async with term:
                await work(term)

        self._connection.runner.check_callback(work)
        await self._run(Hold, serve)

    def watch(self) -> Opening[View[Leader | None]]:
        """Open a view of the current leader."""
        return Opening(self._watch(View))


class Registry(_registry.RegistryBase, Asynchronous):
    __doc__ = _registry.RegistryBase.__doc__

    def register(
        self, name: str, *, address: str, port: int, **options: Unpack[_registry.InstanceOptions]
    ) -> Opening[Registration]:
        """Add an instance to the registry, as `covey.Registry.register` does."""
        return Opening(self._register(Registration, name, address, port, options))

    def watch(self, name: str) -> Opening[Service]:
        """Open a view of a service's instances."""
        return Opening(self._watch(Service, name))


class Client(_znodes.ClientBase, _Block):
    """The asyncio form of `covey.Client`.

    Cancelling a call withdraws it, unless it is a write that has already been sent.

    A callback may be a coroutine function. Each call of such a callback runs in a task.
    """

    @property
    def registry(self) -> Registry:
        """The service registry under /services."""
        return Registry(self._connection, "/services")

    def transaction(self, *, fence: Hold | None = None) -> Transaction:
        """Begin a list of writes that are applied together or not at all."""
        return Transaction(self._connection, fence)

    def lock(
        self,
        path: str | Iterable[str],
        *,
        timeout: float | None = None,
        shared: bool = False,
        name: str = "",
        reentrant: bool = False,
    ) -> Opening[Hold]:
        """Acquire a lock, as `covey.Client.lock` does."""
        owner = self._connection.runner.owner() if reentrant else 0
        return Opening(Hold._lock(self._connection, path, name, owner, shared, timeout))

    def semaphore(self, path: str, permits: int, *, timeout: float | None = None) -> Opening[Hold]:
        """Acquire one of `permits` permits."""
        return Opening(Hold._semaphore(self._connection, path, permits, timeout))

    def barrier(self, path: str, parties: int, *, timeout: float | None = None) -> Opening[Barrier]:
        """Enter a double barrier, and wait until `parties` members have entered."""
        return Opening(Barrier._enter(self._connection, path, parties, timeout))

    def election(self, path: str, *, name: str = "") -> Election:
        """Return an election. `name` is what others see while this client leads."""
        return Election(self._connection, path, name)

    def queue(self, path: str) -> Queue:
        """Return a queue of jobs."""
        return Queue(self._connection, path)

    def counter(self, path: str) -> Counter:
        """Return a counter."""
        return Counter(self._connection, path)

    def group(
        self, path: str, *, name: str, data: Data = b"", timeout: float | None = 30
    ) -> Opening[Group]:
        """Join a group. Wait up to `timeout` seconds for another member of this name to leave."""
        return Opening(Group._group(self._connection, path, name, data, timeout))

    def partitions(
        self, path: str, count: int, *, name: str = "", timeout: float | None = 30
    ) -> Opening[Partitions]:
        """Join the members that share out the partitions 0 to `count` - 1."""
        return Opening(Partitions._join(self._connection, path, count, name, timeout))

    def keep(self, path: str, data: Data = b"", *, timeout: float | None = 30) -> Opening[KeptNode]:
        """Create an ephemeral node that comes back, as `covey.Client.keep` does."""
        return Opening(KeptNode._keep(self._connection, path, data, timeout))

    def node(self, path: str) -> Opening[View[Node | None]]:
        """Open a view of one node. Its value is None while the node is missing."""
        return Opening(View._node(self._connection, path))

    def children_view(
        self, path: str, *, timeout: float | None = 60
    ) -> Opening[View[Mapping[str, Node]]]:
        """Open a view of a node's children, as a mapping from each name to its node."""
        return Opening(View._children(self._connection, path, timeout))

    def subtree(
        self, path: str, *, timeout: float | None = 60
    ) -> Opening[View[Mapping[str, Node]]]:
        """Open a view of a whole branch, as a mapping from each path to its node."""
        return Opening(View._subtree(self._connection, path, timeout))

    def feed(
        self, path: str, *, since: int | None = None, timeout: float | None = 60
    ) -> Opening[Feed]:
        """Open a feed of the changes to a branch, as `covey.Client.feed` does."""
        return Opening(Feed._open(self._connection, path, since, timeout))

    @overload
    def config(
        self, path: str, cls: type[T], *, default: T = ..., cache: _config.CachePath = None
    ) -> Opening[Config[T]]: ...
    @overload
    def config(
        self, path: str, *, codec: Codec[T], default: T = ..., cache: _config.CachePath = None
    ) -> Opening[Config[T]]: ...
    @overload
    def config(
        self, path: str, *, default: DataclassT, cache: _config.CachePath = None
    ) -> Opening[Config[DataclassT]]: ...
    @overload
    def config(
        self, path: str, *, default: Any = ..., cache: _config.CachePath = None
    ) -> Opening[Config[Any]]: ...
    def config(
        self,
        path: str,
        cls: Any = None,
        *,
        codec: Codec[Any] | None = None,
        default: Any = NO_DEFAULT,
        cache: _config.CachePath = None,
    ) -> Any:
        """Open a view of a config value, as `covey.Client.config` does."""
        return Opening(Config._watch(self._connection, path, cls, codec, default, cache))
