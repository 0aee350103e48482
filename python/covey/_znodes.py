"""The state and the znode API that the blocking and the asyncio client share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from covey import _native
from covey._codecs import Codec, format_of
from covey._config import start_write
from covey._connection import Connection, native_version, secret_bytes
from covey._errors import BadArguments, NoNode
from covey._holds import HoldBase, contenders_of, fence_of
from covey._operations import operation
from covey._runner import Watch
from covey._values import Acl, Contender, Data, Event, EventType, Node, Permission, Stat, State

T = TypeVar("T")
OnEvent = Callable[[Event], object]


class ClientBase:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._native = connection.native
        self._result = connection.runner.result

    def __repr__(self) -> str:
        return f"<{type(self).__module__}.Client {self.state.name} session={self.session_id:#x}>"

    @property
    def state(self) -> State:
        """The current state of the client's connection and session."""
        return State(self._native.state())

    @property
    def session_id(self) -> int:
        """The id of the current session, as in `Stat.ephemeral_owner`, or 0 if there is none."""
        return self._native.session_id()

    @property
    def session_timeout(self) -> float:
        """The session timeout that the server granted, in seconds."""
        return self._native.session_timeout_ms() / 1000

    @property
    def server(self) -> str | None:
        """The "host:port" that the client is connected to, if any."""
        return self._native.server()

    def on_state(self, callback: Callable[[State], object]) -> Watch:
        """Call `callback` with the new state whenever the client's state changes."""
        runner = self._connection.runner
        runner.check_callback(callback)
        watch = Watch(runner, lambda state, _: runner.call(callback, State(state)))
        watch._attach(self._native.state_watcher)
        return watch

    @operation
    async def close(self) -> None:
        """End the session, and with it every hold, registration and wait.

        Calling this again is harmless.
        """
        await self._connection.close()

    @operation
    async def get(self, path: str, *, watch: OnEvent | None = None) -> Node:
        """Read a node. `watch` is called once, when the node is next changed or deleted."""
        if watch is None:
            return await self._result(self._native.get(path, None))
        return await self._read_and_watch(self._native.get, path, watch)

    @operation
    async def exists(self, path: str, *, watch: OnEvent | None = None) -> Stat | None:
        """Return a node's Stat, or None if the node is missing.

        `watch` is called once, when the node is next created, changed or deleted.
        """
        if watch is None:
            return await self._result(self._native.exists(path, None))
        return await self._read_and_watch(self._native.exists, path, watch)

    @operation
    async def children(self, path: str, *, watch: OnEvent | None = None) -> list[str]:
        """Return the sorted names of a node's children.

        `watch` is called once, when the list next changes.
        """
        if watch is None:
            return sorted(await self._result(self._native.children(path, None)))
        return sorted(await self._read_and_watch(self._native.children, path, watch))

    @operation
    async def children_page(self, path: str, *, after: str = "", limit: int = 10_000) -> list[str]:
        """List up to `limit` children that sort after `after`. A short page is the last."""
        return await self._result(self._native.children_page(path, after, limit))

    @operation
    async def get_many(self, paths: Iterable[str]) -> list[Node | None]:
        """Read several nodes at one point in the history. A missing node gives None."""
        if isinstance(paths, str):
            raise TypeError("expected a list of paths, not one str")
        reads = _native.Transaction()
        paths = list(paths)
        for path in paths:
            reads.get(path)
        parts = await self._result(self._native.commit(reads, None)) if paths else []
        for error, *_ in parts:
            if error and not isinstance(error, NoNode):
                raise error
        return [None if error else node for error, _, node, _ in parts]

    @operation
    async def create(
        self,
        path: str,
        data: Data = b"",
        *,
        ephemeral: bool = False,
        sequential: bool = False,
        container: bool = False,
        ttl: float | None = None,
        parents: bool = False,
        acl: Iterable[Acl] | None = None,
        fence: HoldBase | None = None,
    ) -> str:
        """Create a node, and return its path.

        An `ephemeral` node is deleted when the session ends, and a `container` when its last child
        is deleted. A node with a `ttl` is deleted once it has been childless and unchanged for that
        many seconds. `sequential` appends a rising number to the name. `parents` first creates any
        missing ancestors.
        """
        flags, ttl_ms = _create_flags(ephemeral, sequential, container, ttl)
        flags |= _native.CREATE_PARENTS if parents else 0
        hold = fence_of(fence, self._connection)
        return await self._result(self._native.create(path, data, flags, ttl_ms, acl, hold))

    @operation
    async def set(
        self, path: str, data: Data, *, version: int | None = None, fence: HoldBase | None = None
    ) -> Stat:
        """Replace a node's data.

        With `version`, raise Conflict unless the node has that version. With `fence`, raise
        LockLost unless that hold is still held when the write is applied.
        """
        hold = fence_of(fence, self._connection)
        return await self._result(self._native.set(path, data, native_version(version), hold))

    @operation
    async def put(self, path: str, data: Data, *, fence: HoldBase | None = None) -> Stat:
        """Replace a node's data, or create the node and its parents."""
        return await self._result(self._native.put(path, data, fence_of(fence, self._connection)))

    @operation
    async def ensure_path(self, path: str) -> None:
        """Create a node and its parents, empty and persistent, unless they exist."""
        await self._result(self._native.ensure_path(path))

    @operation
    async def delete(
        self,
        path: str,
        *,
        version: int | None = None,
        recursive: bool = False,
        fence: HoldBase | None = None,
    ) -> None:
        """Delete a node. `recursive` first deletes its descendants, and is not atomic."""
        hold = fence_of(fence, self._connection)
        await self._result(self._native.delete(path, native_version(version), recursive, hold))

    @operation
    async def watch(self, path: str, callback: OnEvent, *, recursive: bool = False) -> Watch:
        """Call `callback` with every event on the node, until the returned Watch is closed.

        With `recursive`, report the events of the node's whole branch.
        """
        watch, watcher = self._open_watch(callback, once=False)
        try:
            await self._result(self._native.watch(path, recursive, watcher))
        except BaseException:
            watch.close()
            raise
        return watch

    @operation
    async def set_config(self, path: str, value: T, *, codec: Codec[T] | None = None) -> None:
        """Publish a config value without opening it. This repairs a value too broken to open."""
        form = format_of(path, None, codec, value)
        await self._result(start_write(self._connection, form, value, None, None))

    @operation
    async def contenders(self, path: str) -> list[Contender]:
        """Return a lock's holders, and then its waiters in order."""
        return await contenders_of(self._connection, path)

    @operation
    async def sync(self) -> None:
        """Make later reads see every write that any client has completed."""
        await self._result(self._native.sync())

    @operation
    async def get_acl(self, path: str) -> list[Acl]:
        """Read a node's access control list."""
        entries = await self._result(self._native.get_acl(path))
        return [Acl(scheme, name, Permission(bits)) for scheme, name, bits in entries]

    @operation
    async def set_acl(self, path: str, acl: Iterable[Acl], *, version: int | None = None) -> Stat:
        """Replace a node's access control list. `version` is compared with `Stat.aversion`."""
        return await self._result(self._native.set_acl(path, acl, native_version(version)))

    @operation
    async def authenticate(self, scheme: str, secret: str | bytes) -> None:
        """Add an identity, such as `("digest", "user:password")`, for the client's whole life."""
        await self._result(self._native.authenticate(scheme, secret_bytes(secret)))

    @operation
    async def who_am_i(self) -> list[tuple[str, str]]:
        """Return the scheme and id of each of the connection's identities."""
        return [(scheme, name) for scheme, name, _ in await self._result(self._native.who_am_i())]

    @operation
    async def ephemerals(self, prefix: str = "/") -> list[str]:
        """List this session's ephemeral nodes whose paths start with the prefix, sorted."""
        return sorted(await self._result(self._native.ephemerals(prefix)))

    @operation
    async def count_descendants(self, path: str) -> int:
        """Count the nodes below a node."""
        return await self._result(self._native.count_descendants(path))

    @operation
    async def reconfigure(
        self, *, joining: Iterable[str] = (), leaving: Iterable[int] = (), version: int = -1
    ) -> Node:
        """Remove members by id, add or replace whole `server.N=` lines, and return the new list.

        Only the super user may do this. `version` is the one in the text of /zookeeper/config.
        """
        if isinstance(joining, str):
            raise TypeError("expected a list of server lines, not one str")
        ids = ",".join(f"{server:d}" for server in leaving)
        return await self._result(self._native.reconfigure(",".join(joining), ids, version))

    async def _exit(self, error: BaseException | None) -> None:
        await self._connection.close()

    def _open_watch(self, callback: OnEvent, *, once: bool) -> tuple[Watch, _native.Watcher]:
        runner = self._connection.runner
        runner.check_callback(callback)

        def handle(code: int, path: str) -> None:
            if once:
                watch.close()
            runner.call(callback, Event(EventType(code), path))

        watch = Watch(runner, handle)
        return watch, watch._attach(self._native.watcher)

    async def _read_and_watch(
        self,
        read: Callable[[str, _native.Watcher], _native.Request[T]],
        path: str,
        callback: OnEvent,
    ) -> T:
        watch, watcher = self._open_watch(callback, once=True)
        try:
            return await self._result(read(path, watcher))
        except BaseException:
            watch.close()
            raise


class TransactionBase:
    """A list of writes that are applied together or not at all.

    Leaving the `with` block commits the transaction, unless the block raises. `results` then has an
    item for each operation: a path for `create`, a Stat for `set`, and None for the others.
    """

    def __init__(self, connection: Connection, fence: HoldBase | None) -> None:
        self.results: list[str | Stat | None] = []
        self._connection = connection
        self._fence = fence_of(fence, connection)
        self._operations: _native.Transaction | None = _native.Transaction()
        self._kinds: list[str] = []

    def create(
        self,
        path: str,
        data: Data = b"",
        *,
        ephemeral: bool = False,
        sequential: bool = False,
        container: bool = False,
        ttl: float | None = None,
        acl: Iterable[Acl] | None = None,
    ) -> None:
        """Add the creation of a node."""
        self._open().create(path, data, *_create_flags(ephemeral, sequential, container, ttl), acl)
        self._kinds.append("create")

    def set(self, path: str, data: Data, *, version: int | None = None) -> None:
        """Add a change of a node's data."""
        self._open().set(path, data, native_version(version))
        self._kinds.append("set")

    def delete(self, path: str, *, version: int | None = None) -> None:
        """Add the deletion of a node."""
        self._open().delete(path, native_version(version))
        self._kinds.append("delete")

    def check(self, path: str, *, version: int | None = None) -> None:
        """Require that the node exists, and has the version if one is given."""
        self._open().check(path, native_version(version))
        self._kinds.append("check")

    async def _commit(self) -> list[str | Stat | None]:
        """Apply the operations and return `results`, or raise the error of the one that failed.

        That error's `index` is the operation's position.
        """
        operations, self._operations = self._open(), None
        request = self._connection.native.commit(operations, self._fence)
        parts = await self._connection.runner.result(request)
        self.results = [
            path if kind == "create" else node.stat if kind == "set" else None
            for kind, (_, path, node, _) in zip(self._kinds, parts, strict=True)
        ]
        return self.results

    commit = operation(_commit)

    async def _exit(self, error: BaseException | None) -> None:
        if error is None and self._operations is not None:
            await self._commit()

    def _open(self) -> _native.Transaction:
        if self._operations is None:
            raise BadArguments("the transaction has already been committed")
        return self._operations


def _create_flags(
    ephemeral: bool, sequential: bool, container: bool, ttl: float | None
) -> tuple[int, int]:
    """Return the flags and the TTL in milliseconds."""
    if container and (ephemeral or sequential or ttl is not None):
        raise BadArguments("a container cannot be ephemeral or sequential, or have a ttl")
    if ttl is not None and (ephemeral or not 0 < ttl < 10**9):
        raise BadArguments("a ttl must be a positive number of seconds, for a persistent node")
    flags = (
        (_native.CREATE_EPHEMERAL if ephemeral else 0)
        | (_native.CREATE_SEQUENTIAL if sequential else 0)
        | (_native.CREATE_CONTAINER if container else 0)
    )
    return flags, 0 if ttl is None else _native.milliseconds(ttl)
