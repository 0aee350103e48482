"""The blocking client, which adds `with` blocks and iterators to the shared operations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, overload

from covey import _recipes, _views, _znodes
from covey._connection import Connection, Options
from covey._gevent_runner import GeventRunner, is_patched_by_gevent
from covey._operations import Blocking, run_blocking
from covey._runner import BlockingRunner
from covey._values import Instance, Leader, Node

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

T = TypeVar("T")


def connect(servers: str, **options: Unpack[Options]) -> Client:
    """Connect to "host:port,host:port/chroot", or raise Unavailable with each server's failure.

    These are the options and their defaults. Times are in seconds.
        timeout=10: How long to try to connect. None sets no limit.
        session_timeout=10: How long the session survives without a connection.
        call_timeout=15: How long a read or write may take, including reconnections.
        close_timeout=2: How long closing waits for the servers.
        credentials: The client's identities, such as [("digest", "user:password")].
        default_acl: The ACL of nodes that are created without one, including the recipes' nodes.
            By default it is open to everyone.
        holder_name: The name that holds store for others to read. By default it is host:pid.
        shuffle_servers=True: If it is False, the servers are tried in the order given.
        allow_read_only=False: If it is True and no server grants a session, the client reads from
            a server that has no quorum.
        max_request_bytes, max_reply_bytes, max_queued_bytes: Size limits, which covey.h describes.
        tls=False: Whether to use TLS. Giving any of the files below turns it on.
        tls_ca_file: The authorities to trust instead of the system's.
        tls_certificate_file, tls_key_file, tls_password: The client's identity, as PEM or PKCS12.
    """
    runner = GeventRunner() if is_patched_by_gevent() else BlockingRunner()
    connection = Connection(servers, options, runner)
    run_blocking(connection.open())
    return Client(connection)


class _Block(Blocking):
    """A base class whose `with` block ends by calling the shared `_exit`."""

    if TYPE_CHECKING:

        async def _exit(self, error: BaseException | None) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        run_blocking(self._exit(error))


class Loss(_recipes.LossBase, Blocking):
    __doc__ = _recipes.LossBase.__doc__


class Hold(_recipes.HoldBase, _Block):
    __doc__ = _recipes.HoldBase.__doc__

    @property
    def lost(self) -> Loss:
        """The event that is set once the hold is lost or released.

        A holder can work in a loop such as `while not hold.lost.wait(1): ...`.
        """
        return Loss(self)


class Barrier(_recipes.BarrierBase, _Block):
    __doc__ = _recipes.BarrierBase.__doc__


class Registration(_recipes.RegistrationBase, _Block):
    __doc__ = _recipes.RegistrationBase.__doc__


class Transaction(_znodes.TransactionBase, _Block):
    __doc__ = _znodes.TransactionBase.__doc__


class View(_views.ViewBase[T], _Block):
    __doc__ = _views.ViewBase.__doc__

    def changes(self, *, timeout: float | None = None) -> Iterator[T]:
        """Yield the current value, then each new one, until the view or its client is closed.

        Raise Timeout if the next value takes longer than `timeout` seconds to arrive.
        """
        seen = 0
        while current := run_blocking(self._next(seen, timeout)):
            seen, value = current
            yield value


class Config(_views.ConfigBase[T], View[T]):
    __doc__ = _views.ConfigBase.__doc__


class Election(_recipes.ElectionBase, Blocking):
    __doc__ = _recipes.ElectionBase.__doc__

    def lead(self, *, timeout: float | None = None) -> Hold:
        """Become a candidate, and return once this client is elected."""
        return run_blocking(self._lead(Hold, timeout))

    def watch(self) -> View[Leader | None]:
        """Open a view of the current leader."""
        return run_blocking(self._watch(View))


class Registry(_recipes.RegistryBase):
    __doc__ = _recipes.RegistryBase.__doc__

    def register(
        self,
        name: str,
        *,
        address: str,
        port: int,
        meta: Mapping[str, str] | None = None,
        instance_id: str | None = None,
        timeout: float | None = 30,
    ) -> Registration:
        """Add an instance to the registry.

        If another session has registered the same id, wait up to `timeout` seconds for that
        registration to end.
        """
        return run_blocking(
            self._register(Registration, name, address, port, meta, instance_id, timeout)
        )

    def watch(self, name: str) -> View[tuple[Instance, ...]]:
        """Open a view of a service's instances."""
        return run_blocking(self._watch(View, name))


class Client(_znodes.ClientBase, _Block):
    """A client, which reconnects and opens new sessions until it is closed.

    Any number of threads may share a client. Where a recipe takes a `timeout`, 0 tries once and
    None waits for ever. Callbacks run in order on one thread that the client owns, and they may
    make blocking calls.
    """

    @property
    def registry(self) -> Registry:
        """The service registry under /services."""
        return Registry(self._connection, "/services")

    def transaction(self, *, fence: Hold | None = None) -> Transaction:
        """Begin a list of writes that are applied together or not at all."""
        return Transaction(self._connection, fence)

    def lock(self, path: str, *, timeout: float | None = None, shared: bool = False) -> Hold:
        """Acquire a lock, or its read side if `shared` is true. The lock is not reentrant."""
        return run_blocking(Hold._lock(self._connection, path, shared, timeout))

    def semaphore(self, path: str, permits: int, *, timeout: float | None = None) -> Hold:
        """Acquire one of `permits` permits. Every user of the path must give the same number."""
        return run_blocking(Hold._semaphore(self._connection, path, permits, timeout))

    def barrier(self, path: str, parties: int, *, timeout: float | None = None) -> Barrier:
        """Enter a double barrier, and return once `parties` members have entered."""
        return run_blocking(Barrier._enter(self._connection, path, parties, timeout))

    def election(self, path: str, *, name: str = "") -> Election:
        """Return an election. `name` is what others see while this client leads."""
        return Election(self._connection, path, name)

    def subtree(self, path: str, *, timeout: float | None = 60) -> View[Mapping[str, Node]]:
        """Open a view of a whole branch, as a mapping from each path to its node."""
        return run_blocking(View._subtree(self._connection, path, timeout))

    @overload
    def config(self, path: str, cls: type[T], *, default: T = ...) -> Config[T]: ...
    @overload
    def config(self, path: str, *, default: Any = ...) -> Config[Any]: ...
    def config(self, path: str, cls: Any = None, *, default: Any = _views.NO_DEFAULT) -> Any:
        """Open a view of a JSON value, which is an instance of the dataclass `cls` if given.

        The value is `default` while the node is missing, and `default` is never written. If there
        is no default, a missing node raises NoNode.
        """
        return run_blocking(Config._watch(self._connection, path, cls, default))
