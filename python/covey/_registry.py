"""The service registry and kept nodes, for both clients."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Literal, TypedDict, TypeVar

from covey import _native
from covey._connection import Connection, refuse_unknown
from covey._errors import BadArguments, CoveyError, NoNode
from covey._operations import operation
from covey._runner import Runner, logger
from covey._values import Data, Instance
from covey._views import TRY_ONCE, ViewBase

if TYPE_CHECKING:
    from typing_extensions import Self

RegistrationT = TypeVar("RegistrationT", bound="RegistrationBase")
ServiceT = TypeVar("ServiceT", bound="ServiceBase")
ChoiceT = TypeVar("ChoiceT")
Check = Callable[[], bool | Awaitable[bool]]

_PAYLOADS = {
    None: 0,
    "map": _native.INSTANCE_MAP_PAYLOAD,
    "spring": _native.INSTANCE_SPRING_PAYLOAD,
}
_STRATEGIES = {
    "in_turn": _native.PICK_IN_TURN,
    "random": _native.PICK_RANDOM,
    "weighted": _native.PICK_WEIGHTED,
}
# An instance becomes unhealthy once its check has not passed for this many intervals.
_HEALTHY_INTERVALS = 3


class InstanceOptions(TypedDict, total=False):
    """The optional keywords of `register`."""

    meta: Mapping[str, str] | None
    instance_id: str | None
    enabled: bool
    check: Check | None
    check_interval: float
    payload: Literal["map", "spring"] | None
    timeout: float | None


class _Ephemeral:
    """A node that comes back in each new session, until it is closed."""

    def __init__(self, connection: Connection, native: _native.Registration) -> None:
        self._connection = connection
        self._native = native
        connection.open_recipes.add(native)

    async def _close(self) -> None:
        """Delete the node for good. Calling this again is harmless."""
        self._on_close()
        self._connection.open_recipes.discard(self._native)
        with contextlib.suppress(CoveyError):
            await self._connection.runner.result(self._native.withdraw())

    close = operation(_close)

    def _on_close(self) -> None:
        pass

    async def _exit(self, error: BaseException | None) -> None:
        await self._close()


class KeptNodeBase(_Ephemeral):
    """An ephemeral node that comes back after its session ends or someone deletes it."""

    @classmethod
    async def _keep(
        cls, connection: Connection, path: str, data: Data, timeout: float | None
    ) -> Self:
        start = connection.native.keep
        native, _ = await connection.runner.cancellable_result(start, path, data, timeout)
        return cls(connection, native)

    @operation
    async def set(self, data: Data) -> None:
        """Replace the node's data, in this session and all later ones."""
        await self._connection.runner.result(self._native.set_data(data))


class RegistrationBase(_Ephemeral):
    """An instance that stays in the registry, through any number of sessions, until closed."""

    def __init__(self, connection: Connection, native: _native.Registration, path: str) -> None:
        super().__init__(connection, native)
        self.id: str = path.rpartition("/")[2]
        self._path = path
        self._stop_checking: Callable[[], object] | None = None

    @operation
    async def update(
        self, *, meta: Mapping[str, str] | None = None, enabled: bool | None = None
    ) -> None:
        """Replace the metadata, or enable or disable the instance. What is not given stays.

        The instance keeps its node, and the change outlives the session.
        """
        switch = _native.UNCHANGED if enabled is None else int(bool(enabled))
        request = self._native.update(None if meta is None else dict(meta), switch)
        await self._connection.runner.result(request)

    async def _start_checking(self, check: Check, interval: float) -> None:
        runner = self._connection.runner
        health = _HealthCheck(runner, self._native, self._path, check, interval)
        try:
            await runner.result(self._native.report_health(await health.healthy_for()))
        except BaseException:
            self._connection.open_recipes.discard(self._native)
            self._native.release()
            raise
        self._stop_checking = runner.repeat(health.run_once, interval)

    def _on_close(self) -> None:
        if self._stop_checking:
            self._stop_checking()


class _HealthCheck:
    """A user's check. It does not refer to the client, so an unused client can be collected."""

    def __init__(
        self, runner: Runner, native: _native.Registration, path: str, check: Check, interval: float
    ) -> None:
        self._runner = runner
        self._native = native
        self._path = path
        self._check = check
        self._interval = interval
        self._was_healthy = True

    async def healthy_for(self) -> float:
        """Run the check, and return for how many seconds the instance counts as healthy."""
        failure = None
        try:
            healthy = bool(await self._runner.evaluate(self._check))
        except Exception as error:  # noqa: BLE001
            healthy, failure = False, error
        if healthy and not self._was_healthy:
            logger.info("the health check of %r passes again", self._path)
        elif self._was_healthy and not healthy:
            logger.warning("the health check of %r fails", self._path, exc_info=failure)
        self._was_healthy = healthy
        return _HEALTHY_INTERVALS * self._interval if healthy else 0

    async def run_once(self) -> None:
        seconds = await self.healthy_for()
        # The report is not awaited, so the checks go on while the client is cut off.
        with contextlib.suppress(CoveyError):
            self._native.report_health(seconds)


class ServiceBase(ViewBase[tuple[Instance, ...]]):
    """A view of a service's instances that are enabled and healthy."""

    _name: str

    def pick(
        self,
        strategy: Literal["in_turn", "random", "weighted"] = "in_turn",
        *,
        key: str | None = None,
    ) -> Instance:
        """Return an instance that is not marked down, or raise NoNode. This asks no server.

        "weighted" picks in proportion to the number in `meta["weight"]`. With a `key`, every
        process picks the same instance for that key.
        """
        number = _choose(_STRATEGIES, strategy, "strategy")
        if key is not None and number != _native.PICK_IN_TURN:
            raise BadArguments("pick() takes a strategy or a key, not both")
        try:
            return self._native.pick(number if key is None else _native.PICK_BY_KEY, key or "")
        except NoNode:
            raise NoNode(f"no instance of the service {self._name!r} is available") from None

    def mark_down(self, instance: Instance, duration: float = 30) -> None:
        """Make `pick` skip an instance for `duration` seconds. 0 ends that at once."""
        self._native.mark_down(instance.id, duration)


class RegistryBase:
    """Services and their running instances, in the layout of Curator's ServiceDiscovery."""

    def __init__(self, connection: Connection, root: str) -> None:
        self._connection = connection
        self._root = root

    def under(self, root: str) -> Self:
        """Return the registry that has this path as its root."""
        return type(self)(self._connection, root)

    @operation
    async def services(self) -> list[str]:
        """Return the sorted names of the services that have a registered instance."""
        return await self._connection.runner.result(self._connection.native.services(self._root))

    async def _register(
        self, cls: type[RegistrationT], name: str, address: str, port: int, options: InstanceOptions
    ) -> RegistrationT:
        runner = self._connection.runner
        refuse_unknown(options, InstanceOptions, "register")
        if not isinstance(port, int) or not 0 <= port < 2**16:
            raise BadArguments(f"the port must be a number from 0 to 65535, not {port!r}")
        flags = _choose(_PAYLOADS, options.get("payload"), "payload")
        flags |= 0 if options.get("enabled", True) else _native.INSTANCE_DISABLED
        check, interval = options.get("check"), options.get("check_interval", 2)
        if check is not None:
            runner.check_callback(check)
            flags |= _native.INSTANCE_CHECKED
            if not 0 < interval < 10**6:
                raise BadArguments("check_interval must be a positive number of seconds")
        native, path = await runner.cancellable_result(
            self._connection.native.register,
            self._root,
            name,
            options.get("instance_id") or "",
            address,
            port,
            dict(options.get("meta") or {}),
            flags,
            options.get("timeout", 30),
        )
        registration = cls(self._connection, native, path)
        if check is not None:
            await registration._start_checking(check, interval)
        return registration

    async def _watch(self, cls: type[ServiceT], name: str) -> ServiceT:
        request = self._connection.native.watch_service(self._root, name, TRY_ONCE)
        service = await cls._open(self._connection, request, lambda found: tuple(found.values()))
        service._name = name
        return service


def _choose(numbers: Mapping[ChoiceT, int], choice: ChoiceT, what: str) -> int:
    if choice not in numbers:
        raise BadArguments(f"{what} must be one of {', '.join(map(repr, numbers))}, not {choice!r}")
    return numbers[choice]
