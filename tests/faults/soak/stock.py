"""kazoo with the calls and the errors of `covey.aio`, so that a workload can use either."""

import asyncio

from kazoo import exceptions
from kazoo.client import KazooClient

import covey

ERRORS = {
    exceptions.BadVersionError: covey.Conflict,
    exceptions.NodeExistsError: covey.NodeExists,
    exceptions.NoNodeError: covey.NoNode,
    exceptions.ConnectionLoss: covey.OutcomeUnknown,
    exceptions.SessionExpiredError: covey.OutcomeUnknown,
}


class StockClient:
    def __init__(self, servers: str, session_timeout: float):
        retry = {"max_tries": -1, "delay": 0.02, "max_delay": 0.2}
        self._kazoo = KazooClient(servers, timeout=session_timeout, connection_retry=retry)
        self._loop = asyncio.get_running_loop()

    async def __aenter__(self):
        await asyncio.to_thread(self._kazoo.start)
        return self

    async def __aexit__(self, *_):
        await asyncio.to_thread(self._kazoo.stop)
        self._kazoo.close()

    @property
    def session_id(self):
        return (self._kazoo.client_id or [0])[0]

    async def create(self, path, data=b"", *, sequential=False):
        return await self._result(self._kazoo.create_async(path, data, sequence=sequential))

    async def delete(self, path):
        await self._result(self._kazoo.delete_async(path))

    async def set(self, path, data, *, version=None):
        request = self._kazoo.set_async(path, data, -1 if version is None else version)
        return covey.Stat(*await self._result(request))

    async def get(self, path, *, watch=None):
        """kazoo also calls `watch` when it loses its connection, and then forgets it."""

        def on_event(event):
            kind = {"CHANGED": covey.EventType.DATA_CHANGED, "NONE": covey.EventType.READ_AGAIN}
            self._loop.call_soon_threadsafe(watch, covey.Event(kind[event.type], path))

        data, stat = await self._result(self._kazoo.get_async(path, watch and on_event))
        return covey.Node(data, covey.Stat(*stat))

    async def children(self, path):
        return await self._result(self._kazoo.get_children_async(path))

    async def sync(self):
        await self._result(self._kazoo.sync_async("/"))

    async def _result(self, request):
        done = asyncio.Event()
        request.rawlink(lambda _: self._loop.call_soon_threadsafe(done.set))
        await done.wait()
        try:
            return request.get_nowait()
        except tuple(ERRORS) as error:
            raise ERRORS[type(error)](repr(error)) from None
