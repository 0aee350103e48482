"""Real servers on this machine, for tests and experiments."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from covey import _native
from covey._blocking import Client, connect
from covey._connection import Options
from covey._errors import BadArguments, Closed, Forked
from covey._server import options_with
from covey._znodes import ClientBase

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


def executable() -> Path:
    """Return the path of the `covey` program that this package carries."""
    return Path(_native.__file__).with_name("bin") / "covey"


class LocalServer:
    """One member of a LocalCluster. Its `address` and `data_directory` outlast restarts."""

    def __init__(self, native: _native.Cluster, number: int) -> None:
        self.id: int = number
        self.address: str = native.address(number)
        self.data_directory: Path = Path(native.data_directory(number))
        self._native = native

    def __repr__(self) -> str:
        return f"<LocalServer {self.id} at {self.address}>"

    @property
    def pid(self) -> int | None:
        """The id of the server's process, or None while the server is not running."""
        return self._native.pid(self.id) or None

    @property
    def log(self) -> str:
        """Everything that the server has logged, in all its runs."""
        return self._native.log(self.id)


class Fault:
    """A pause or partition. It lasts until `end()`, or the end of its `with` block."""

    def __init__(self, undo: Callable[[], None]) -> None:
        self._undo = undo

    def end(self) -> None:
        """End the fault. This does nothing if the server or the cluster has stopped."""
        with contextlib.suppress(BadArguments, Closed, Forked):
            self._undo()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()


class LocalCluster:
    """Real server processes on free loopback ports, which end with this object or this process.

    The cluster is serving when the constructor returns, and any ZooKeeper client can connect to
    `address`. Servers are numbered from 1, and every method takes a server or its number.
    `settings` are added to each zoo.cfg. The files are temporary unless you give a `directory`.
    `timeout` limits each wait, in seconds.
    """

    def __init__(
        self,
        servers: int = 3,
        *,
        observers: int = 0,
        settings: Mapping[str, object] | None = None,
        directory: str | os.PathLike[str] | None = None,
        timeout: float | None = 30,
    ) -> None:
        options = options_with(settings or {})
        options.set("executable", str(executable()))
        options.set("servers", str(servers))
        options.set("observers", str(observers))
        options.set("directory", os.fspath(directory or ""))

        self._native = native = _native.Cluster(options)
        self._timeout = timeout
        self._clients: list[Client] = []
        self.address: str = native.address(_native.ALL_SERVERS)
        self.servers: tuple[LocalServer, ...] = tuple(
            LocalServer(native, number) for number in range(1, native.size() + 1)
        )
        self._voters = self.servers[: len(self.servers) - int(observers)]
        try:
            self.wait()
        except BaseException:
            native.stop()
            raise

    def __repr__(self) -> str:
        return f"<LocalCluster {self.address}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """Close the clients from `client()`, kill the servers and remove temporary files."""
        try:
            while self._clients:
                self._clients.pop().close()
        finally:
            self._native.stop()

    def client(self, server: LocalServer | int | None = None, **options: Unpack[Options]) -> Client:
        """Connect a client that closes with the cluster. It tries `server` first, if given."""
        members = list(self.servers)
        if server is not None:
            members.sort(key=lambda member: member is not self._find(server))
            options.setdefault("shuffle_servers", False)
        client = connect(",".join(member.address for member in members), **options)
        self._clients.append(client)
        return client

    def wait(self) -> None:
        """Wait until each server that runs, and is not paused, has caught up with a leader."""
        self._native.wait(_native.ALL_SERVERS, self._timeout)

    def leader(self, *, timeout: float | None = None) -> LocalServer:
        """Wait until a quorum confirms a leader, by default within the cluster's timeout."""
        return self._find(self._native.leader(self._timeout if timeout is None else timeout))

    def followers(self) -> list[LocalServer]:
        """Return the running voters other than the leader."""
        leader = self.leader()
        return [server for server in self._voters if server is not leader and server.pid]

    def kill(self, server: LocalServer | int, *others: LocalServer | int) -> None:
        """Send SIGKILL to the servers, and wait until their processes have exited."""
        numbers = {self._find(one).id for one in (server, *others)}
        for number in [_native.ALL_SERVERS] if len(numbers) == len(self.servers) else numbers:
            self._native.kill(number)

    def restart(
        self, server: LocalServer | int, *others: LocalServer | int, wait: bool = True
    ) -> None:
        """Start servers on their old data and ports, first killing any that are running.

        Unless `wait` is False, this returns once the servers have caught up, which needs a quorum.
        """
        numbers = [self._find(one).id for one in (server, *others)]
        for number in numbers:
            self._native.restart(number)
        for number in numbers if wait else ():
            self._native.wait(number, self._timeout)

    def pause(self, server: LocalServer | int) -> Fault:
        """Freeze a server with SIGSTOP."""
        self._native.pause(self._find(server).id)
        return Fault(lambda: self.resume(server))

    def resume(self, server: LocalServer | int) -> None:
        """Resume a paused server."""
        self._native.resume(self._find(server).id)

    def partition(
        self,
        members: Iterable[LocalServer | int | ClientBase] = (),
        *,
        sessions: Iterable[int] = (),
    ) -> Fault:
        """Silently cut these servers, and these clients' sessions, off from the other servers.

        `sessions` has the ids of further sessions, such as those of other processes. Clients that
        are not listed still reach every server.
        """
        members = list(members)
        number = self._native.partition(
            [self._find(one).id for one in members if not isinstance(one, ClientBase)],
            [_session_of(one) for one in members if isinstance(one, ClientBase)]
            + [_session_of(session) for session in sessions],
        )
        return Fault(lambda: self._native.heal(number))

    def heal(self) -> None:
        """End every partition."""
        self._native.heal(0)

    def expire(self, client: ClientBase | int) -> None:
        """End a client's session, or the session with this id, and wait until it has ended."""
        self._native.expire(_session_of(client), self._timeout)

    def drop_next_reply(self, client: ClientBase | int) -> None:
        """Apply the session's next request, but close the connection instead of replying."""
        self._native.drop_next_reply(_session_of(client), self._timeout)

    def _find(self, wanted: LocalServer | int) -> LocalServer:
        for server in self.servers:
            if wanted in (server, server.id):
                return server
        raise BadArguments(f"{wanted!r} is not one of this cluster's {len(self.servers)} servers")


def _session_of(client: ClientBase | int) -> int:
    session = client.session_id if isinstance(client, ClientBase) else client
    if not isinstance(session, int):
        raise TypeError(f"expected a client or a session id, not {type(client).__name__}")
    if session == 0:
        raise BadArguments("the client has no session")
    return session
