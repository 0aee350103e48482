"""The runner of the asyncio client."""

from __future__ import annotations

import asyncio
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from covey import _native
from covey._errors import Forked
from covey._runner import Runner, Watch, logger

T = TypeVar("T")


class LoopRunner(Runner):
    """Drains the queue on the event loop, whenever its descriptor is readable."""

    def __init__(self) -> None:
        super().__init__()
        self.completions = self.queue
        self._loop = asyncio.get_running_loop()
        self._futures: dict[int, asyncio.Future[None]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._urgent: weakref.WeakValueDictionary[int, Watch] = weakref.WeakValueDictionary()
        self._stopped = False

    async def result(self, request: _native.Request[T]) -> T:
        try:
            await self._completion(request)
        except BaseException:
            request.abandon()
            raise
        return request.result()

    async def finishes(self, request: _native.Request[object], timeout: float | None) -> bool:
        try:
            _native.milliseconds(timeout)
            done, _ = await asyncio.wait([self._completion(request)], timeout=timeout)
            return bool(done)
        finally:
            request.abandon()

    def start(self) -> None:
        if not self._stopped:
            self._loop.add_reader(self.queue.descriptor(), self._drain)

    def stop(self) -> None:
        self._stopped = True
        self._loop.remove_reader(self.queue.descriptor())
        self._loop.call_soon(self._drain)

    def put_first(self, watch: Watch) -> None:
        """Have its handler run ahead of the callbacks that arrive with it."""
        self._urgent[watch._tag] = watch

    def call(self, callback: Callable[[T], object], argument: T) -> None:
        outcome = callback(argument)
        if asyncio.iscoroutine(outcome):
            task = self._loop.create_task(outcome)
            self._tasks.add(task)
            task.add_done_callback(self._forget)

    def _completion(self, request: _native.Request[object]) -> asyncio.Future[None]:
        if asyncio.get_running_loop() is not self._loop:
            raise RuntimeError("this client belongs to the event loop that connected it")
        future = self._futures[request.tag] = asyncio.Future(loop=self._loop)
        if self._stopped:
            self._drain()
        return future

    def _drain(self) -> None:
        try:
            events = self.queue.take(False)
        except Forked:
            return
        for_handlers = []
        for event in events:
            if future := self._futures.pop(event[0], None):
                if not future.cancelled():
                    future.set_result(None)
            elif event[0] in self._urgent:
                self._dispatch(*event)
            else:
                for_handlers.append(event)
        for event in for_handlers:
            self._loop.call_soon(self._dispatch, *event)
        if events and self._stopped:
            self._loop.call_soon(self._drain)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.error("a callback failed", exc_info=error)
