"""The runner of the asyncio client."""

from __future__ import annotations

import asyncio
import functools
import inspect
import weakref
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from typing import Any, TypeVar

from covey import _native
from covey._errors import Forked
from covey._operations import Coro
from covey._runner import Runner, logger

T = TypeVar("T")

# Events beyond this number stay in the native queue, which is bounded.
_MAX_BACKLOG = 1024
# When this many tasks wake together, their next requests are sent in one batch.
_MIN_EVENTS_TO_CORK = 8


class LoopRunner(Runner):
    """A runner that drains the queue on the event loop whenever its descriptor is readable."""

    def __init__(self) -> None:
        super().__init__()
        self.completions = self.queue
        self._loop = asyncio.get_running_loop()
        self._futures: dict[int, asyncio.Future[bool]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._repeating: set[asyncio.Task[None]] = set()
        self._owners: weakref.WeakKeyDictionary[asyncio.Task[Any], int] = (
            weakref.WeakKeyDictionary()
        )
        # The key is the callback.
        self._pending_calls: dict[Hashable, deque[Coroutine[Any, Any, object]]] = {}
        self.losses = _native.Queue()  # Losses have their own queue, so no other event delays them.
        self._backlog: deque[tuple[int, int, str]] = deque()
        # These tags have a change of a view in the backlog. A second one would only delay others.
        self._changed_views: set[int] = set()
        self._stopped = False
        self._client: Callable[[], _native.Client | None] = lambda: None

    def start(self, client: _native.Client) -> None:
        self._client = weakref.ref(client)
        if not self._stopped:
            for queue in (self.losses, self.queue):
                self._loop.add_reader(queue.descriptor(), self._drain, queue)

    def stop(self) -> None:
        was_stopped, self._stopped = self._stopped, True
        for task in self._repeating:
            task.cancel()
        for queue in (self.losses, self.queue):
            if not was_stopped:
                self._loop.remove_reader(queue.descriptor())
                queue.close_descriptor()
            self._drain(queue)

    def await_loss(self, hold: _native.Hold) -> _native.Request[None]:
        return hold.notify_loss(self.losses, next(self._tags))

    def call(self, callback: Callable[[T], object], argument: T) -> None:
        outcome = callback(argument)
        if asyncio.iscoroutine(outcome):
            key = callback if isinstance(callback, Hashable) else id(callback)
            is_idle = key not in self._pending_calls
            self._pending_calls.setdefault(key, deque()).append(outcome)
            if is_idle:  # An eager task starts at once, so its call must be queued already.
                task = self._loop.create_task(self._run_in_order(key))
                self._tasks.add(task)
                task.add_done_callback(functools.partial(self._on_task_done, key))

    async def evaluate(self, function: Callable[[], object]) -> object:
        return await outcome if inspect.isawaitable(outcome := function()) else outcome

    def repeat(self, step: Callable[[], Coro[None]], interval: float) -> Callable[[], object]:
        async def run() -> None:
            while not self._stopped:
                await asyncio.sleep(interval)
                await step()

        self._repeating.add(task := self._loop.create_task(run()))
        task.add_done_callback(self._repeating.discard)
        return task.cancel

    def owner(self) -> int:
        task, unused = asyncio.current_task(), next(self._tags)
        return self._owners.setdefault(task, unused) if task else unused

    async def _run_in_order(self, key: Hashable) -> None:
        """Finish each call of a callback before the next, so the newest value is applied last."""
        calls = self._pending_calls[key]
        while calls:
            try:
                await calls.popleft()
            except Exception:  # noqa: BLE001, PERF203
                logger.exception("a callback failed")
        del self._pending_calls[key]

    def _wait(self, request: _native.Request[object], timeout: float | None) -> Awaitable[bool]:
        if asyncio.get_running_loop() is not self._loop:
            raise RuntimeError("this client belongs to the event loop that connected it")
        future = self._futures[request.tag] = asyncio.Future(loop=self._loop)
        if self._stopped:
            self._drain(self.losses)
            self._drain(self.queue)
        return future if timeout is None else _is_done_within(future, timeout)

    def _drain(self, queue: _native.Queue) -> None:
        if queue is self.queue and len(self._backlog) >= _MAX_BACKLOG and not self._stopped:
            return
        try:
            events = queue.take(False)
        except Forked:
            return
        for event in events:
            if future := self._futures.pop(event[0], None):
                if not future.cancelled():
                    future.set_result(True)
            elif queue is self.losses:
                self._dispatch(*event)
            else:
                self._add_to_backlog(*event)
        if len(events) >= _MIN_EVENTS_TO_CORK and (client := self._client()):
            client.cork(True)
            # The loop uncorks after it has run the tasks that were just woken.
            self._loop.call_soon(client.cork, False)
        if events and self._stopped:
            self._loop.call_soon(self._drain, queue)

    def _add_to_backlog(self, tag: int, code: int, text: str) -> None:
        if code == _native.PENDING:  # Only the change of a view has this code.
            if tag in self._changed_views:
                return
            self._changed_views.add(tag)
        if not self._backlog:
            self._loop.call_soon(self._dispatch_next)
        self._backlog.append((tag, code, text))

    def _dispatch_next(self) -> None:
        """Run one callback per turn of the loop, so a loss waits for at most one callback."""
        tag, code, text = self._backlog.popleft()
        self._changed_views.discard(tag)
        if self._backlog:
            self._loop.call_soon(self._dispatch_next)
        self._dispatch(tag, code, text)

    def _on_task_done(self, key: Hashable, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if task.cancelled():
            for call in self._pending_calls.pop(key):
                call.close()


async def _is_done_within(future: asyncio.Future[bool], timeout: float) -> bool:
    done, _ = await asyncio.wait([future], timeout=timeout)
    return bool(done)
