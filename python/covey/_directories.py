"""Elections and the service registry, for both flavours."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from covey._connection import Connection
from covey._errors import BadArguments
from covey._operations import operation
from covey._recipes import HoldT, RegistrationT
from covey._values import Instance, Leader
from covey._views import TRY_ONCE, Entries, ViewBase, ViewT

RegistryT = TypeVar("RegistryT", bound="RegistryBase")


class ElectionBase:
    """An election, which this client may stand in or only observe."""

    def __init__(self, connection: Connection, path: str, name: str) -> None:
        self._connection = connection
        self._path = path
        self._name = name

    @operation
    async def leader(self) -> Leader | None:
        """Return who leads now, if anyone does."""
        await self._connection.runner.result(self._connection.native.sync())
        view: ViewBase[Leader | None] = await self._watch(ViewBase)
        view.close()
        return view.value

    async def _lead(self, cls: type[HoldT], timeout: float | None) -> HoldT:
        request = self._connection.native.lead(self._path, self._name, timeout)
        return cls(self._connection, await self._connection.runner.result(request))

    async def _watch(self, cls: type[ViewT]) -> ViewT:
        request = self._connection.native.watch_leader(self._path, TRY_ONCE)
        return await cls._open(self._connection, request, _leader)


class RegistryBase:
    """Services and their running instances, in the layout of Curator's ServiceDiscovery."""

    def __init__(self, connection: Connection, root: str) -> None:
        self._connection = connection
        self._root = root

    def under(self: RegistryT, root: str) -> RegistryT:
        """Return the registry that has this path as its root."""
        return type(self)(self._connection, root)

    async def _register(
        self,
        cls: type[RegistrationT],
        name: str,
        address: str,
        port: int,
        meta: Mapping[str, str] | None,
        instance_id: str | None,
        timeout: float | None,
    ) -> RegistrationT:
        if not isinstance(port, int) or not 0 <= port < 2**16:
            raise BadArguments(f"the port must be a number from 0 to 65535, not {port!r}")
        request = self._connection.native.register(
            self._root, name, instance_id or "", address, port, dict(meta or {}), timeout
        )
        return cls(self._connection, *await self._connection.runner.result(request))

    async def _watch(self, cls: type[ViewT], name: str) -> ViewT:
        request = self._connection.native.watch_service(self._root, name, TRY_ONCE)
        return await cls._open(self._connection, request, _instances)


def _leader(entries: Entries) -> Leader | None:
    for data, stat in entries.values():
        return Leader(data.decode(errors="replace"), stat.czxid)
    return None


def _instances(entries: Entries) -> tuple[Instance, ...]:
    return tuple(map(entries.__getitem__, sorted(entries)))
