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
from covey._znodes import ClientBase

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


def executable() -> Path:
    """Return the path of the `covey` program that this package carries."""
    return Path(_native.__file__).with_name("bin") / "covey"


class Server:
    """One member of a LocalCluster. Its `address` and `data_directory` outlast restarts."""

    def __init__(self, native: _native.Cluster, number: int) -> None:
        self.id: int = number
        self.address: str = native.address(number)
        self.data_directory: Path = Path(native.data_directory(number))
        self._native = native

    def __repr__(self) -> str:
        return f"<Server {self.id} at {self.address}>"

    @property
    def pid(self) -> int | None:
        """Its process, or None while it is not running."""
        return self._native.pid(self.id) or None

    @property
    def log(self) -> str:
        """What it has logged in all its runs."""
        return self._native.log(self.id)


class Fault:
    """A pause or partition. It lasts until `end()`, or the end of its `with` block."""

    def __init__(self, undo: Callable[[], None]) -> None:
        self._undo = undo

    def end(self) -> None:
        """Undo it, unless its server or cluster has gone."""
        with contextlib.suppress(BadArguments, Closed, Forked):
            self._undo()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()


class LocalCluster:
    """Real server processes on free loopback ports, which end with this object or this process.

    It is serving when the constructor returns, and `address` suits any ZooKeeper client. Servers
    are numbered from 1, and every method takes a Server or its number. `settings` are added to each
    zoo.cfg. The files are temporary unless a `directory` is given. `timeout` bounds each wait.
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
        options = _native.Options()
        options.set("executable", str(executable()))
        options.set("servers", str(servers))
        options.set("observers", str(observers))
        options.set("directory", os.fspath(directory or ""))
        for key, value in (settings or {}).items():
            options.add_setting(key, str(value).lower() if isinstance(value, bool) else str(value))

        self._native = native = _native.Cluster(options)
        self._timeout = timeout
        self._clients: list[Client] = []
        self.address: str = native.address(_native.ALL_SERVERS)
        self.servers: tuple[Server, ...] = tuple(
            Server(native, number) for number in range(1, native.size() + 1)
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

    def client(self, server: Server | int | None = None, **options: Unpack[Options]) -> Client:
        """Connect a client that is closed with the cluster. With `server`, it tries that first."""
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

    def leader(self, *, timeout: float | None = None) -> Server:
        """Wait until a quorum confirms a leader, by default within the cluster's timeout."""
        return self._find(self._native.leader(self._timeout if timeout is None else timeout))

    def followers(self) -> list[Server]:
        """Return the running voters other than the leader."""
        leader = self.leader()
        return [server for server in self._voters if server is not leader and server.pid]

    def kill(self, server: Server | int, *others: Server | int) -> None:
        """Send SIGKILL, and wait until the processes have gone."""
        numbers = {self._find(one).id for one in (server, *others)}
        for number in [_native.ALL_SERVERS] if len(numbers) == len(self.servers) else numbers:
            self._native.kill(number)

    def restart(self, server: Server | int, *others: Server | int, wait: bool = True) -> None:
        """Start servers on their old data and ports, killing any that run.

        It returns once they have caught up, which takes a quorum, unless `wait` is False.
        """
        numbers = [self._find(one).id for one in (server, *others)]
        for number in numbers:
            self._native.restart(number)
        for number in numbers if wait else ():
            self._native.wait(number, self._timeout)

    def pause(self, server: Server | int) -> Fault:
        """Freeze a server with SIGSTOP."""
        self._native.pause(self._find(server).id)
        return Fault(lambda: self.resume(server))

    def resume(self, server: Server | int) -> None:
        """Let a paused server go on."""
        self._native.resume(self._find(server).id)

    def partition(self, members: Iterable[Server | int | ClientBase]) -> Fault:
        """Silently cut these servers, and these clients' sessions, off from the other servers.

        Clients that are not listed still reach every server.
        """
        members = list(members)
        number = self._native.partition(
            [self._find(one).id for one in members if not isinstance(one, ClientBase)],
            [_session_of(one) for one in members if isinstance(one, ClientBase)],
        )
        return Fault(lambda: self._native.heal(number))

    def heal(self) -> None:
        """End every partition."""
        self._native.heal(0)

    def expire(self, client: ClientBase | int) -> None:
        """End a client's session, or the one with this id, and wait until the servers have."""
        self._native.expire(_session_of(client), self._timeout)

    def drop_next_reply(self, client: ClientBase | int) -> None:
        """Let the session's next request take effect, but close its connection for a reply."""
        self._native.drop_next_reply(_session_of(client), self._timeout)

    def _find(self, wanted: Server | int) -> Server:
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
