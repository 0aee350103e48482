"""The blocking flavour: the shared operations, with `with` blocks and iterators around them."""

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

    Options, with times in seconds:
        timeout=10: how long to try; None for no limit.
        session_timeout=10: how long the session outlives its connection.
        call_timeout=15: how long a read or write may take, reconnections included.
        close_timeout=2: how long closing waits for the servers.
        credentials: identities, such as [("digest", "user:password")].
        default_acl: for nodes made without one, the recipes' included. By default it is open.
        holder_name: what this client's holds store for others to read; by default host:pid.
        shuffle_servers=True: with False, the servers are tried in the order given.
        allow_read_only=False: while no server gives a session, read from one that has no quorum.
        max_request_bytes, max_reply_bytes, max_queued_bytes: see covey.h.
        tls=False: use TLS. Any of the files below turns it on.
        tls_ca_file: the authorities to trust, in place of the system's.
        tls_certificate_file, tls_key_file, tls_password: this client's identity, as PEM or PKCS12.
    """
    runner = GeventRunner() if is_patched_by_gevent() else BlockingRunner()
    connection = Connection(servers, options, runner)
    run_blocking(connection.open())
    return Client(connection)


class _Block(Blocking):
    """A `with` block that ends with the shared `_exit`."""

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
        """Set once the hold is lost or released: `while not hold.lost.wait(1): ...`."""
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

        Raise Timeout if the next one takes longer than `timeout`.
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
        """Stand as a candidate, and return once elected."""
        return run_blocking(self._lead(Hold, timeout))

    def watch(self) -> View[Leader | None]:
        """Follow who leads."""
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
        """Add an instance. If another session has its id, wait within the timeout for it to go."""
        return run_blocking(
            self._register(Registration, name, address, port, meta, instance_id, timeout)
        )

    def watch(self, name: str) -> View[tuple[Instance, ...]]:
        """Follow a service's instances."""
        return run_blocking(self._watch(View, name))


class Client(_znodes.ClientBase, _Block):
    """A connection that outlives its sessions. Any number of threads may share it.

    Where a recipe takes a `timeout`, 0 tries once and None waits for ever. Callbacks run in order
    on one thread of the client's own, and may make blocking calls.
    """

    @property
    def registry(self) -> Registry:
        """The service registry under /services."""
        return Registry(self._connection, "/services")

    def transaction(self, *, fence: Hold | None = None) -> Transaction:
        """Begin a list of writes that are applied together or not at all."""
        return Transaction(self._connection, fence)

    def lock(self, path: str, *, timeout: float | None = None, shared: bool = False) -> Hold:
        """Acquire a lock, or its read side if `shared`. It is not reentrant."""
        return run_blocking(Hold._lock(self._connection, path, shared, timeout))

    def semaphore(self, path: str, permits: int, *, timeout: float | None = None) -> Hold:
        """Acquire one of `permits` permits. Every user of the path must give the same number."""
        return run_blocking(Hold._semaphore(self._connection, path, permits, timeout))

    def barrier(self, path: str, parties: int, *, timeout: float | None = None) -> Barrier:
        """Enter a double barrier, and return once `parties` members have."""
        return run_blocking(Barrier._enter(self._connection, path, parties, timeout))

    def election(self, path: str, *, name: str = "") -> Election:
        """Refer to an election. `name` is what others see while this client leads."""
        return Election(self._connection, path, name)

    def subtree(self, path: str, *, timeout: float | None = 60) -> View[Mapping[str, Node]]:
        """Follow a whole branch, as a mapping from each path to its node."""
        return run_blocking(View._subtree(self._connection, path, timeout))

    @overload
    def config(self, path: str, cls: type[T], *, default: T = ...) -> Config[T]: ...
    @overload
    def config(self, path: str, *, default: Any = ...) -> Config[Any]: ...
    def config(self, path: str, cls: Any = None, *, default: Any = _views.NO_DEFAULT) -> Any:
        """Follow a JSON value, as an instance of the dataclass `cls` if one is given.

        `default` stands in while the node is missing, and is never written. Without one, a missing
        node raises NoNode.
        """
        return run_blocking(Config._watch(self._connection, path, cls, default))
