"""A runner decides how a client waits for requests, and how it calls callbacks."""

from __future__ import annotations

import inspect
import itertools
import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import ParamSpec, TypeVar

from covey import _native
from covey._cancellation import cancellable, entered, raise_if_cancelled
from covey._operations import Coro, run_blocking
from covey._threads import start_daemon
from covey._values import State

P = ParamSpec("P")
T = TypeVar("T")
Handler = Callable[[int, str], object]

logger = logging.getLogger("covey")

_NEEDS_ASYNCIO = "the blocking client cannot run an async callback; use covey.aio.connect"


class Runner(ABC):
    """The owner of a client's event queue.

    A runner holds no strong reference to its client, so an unused client can be collected.
    """

    _logged_errors: type[BaseException] = Exception

    def __init__(self) -> None:
        self.queue = _native.Queue()
        self.completions: _native.Queue | None = None
        self._handlers: dict[int, Handler] = {}
        self._tags = itertools.count(1)

    async def result(self, request: _native.Request[T]) -> T:
        """Wait for the request and return its result. An interrupted wait cancels the request."""
        try:
            await self._wait(request, None)
        except BaseException:
            request.abandon()
            raise
        return request.result()

    async def cancellable_result(
        self, start: Callable[P, _native.Request[T]], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Start a request that waits for other processes, and return its result."""
        if not entered.get():
            return await self.result(start(*args, **kwargs))
        raise_if_cancelled()
        with cancellable(request := start(*args, **kwargs)):
            return await self.result(request)

    async def completes_within(
        self, request: _native.Request[object], timeout: float | None
    ) -> bool:
        """Return whether the request completes in time. If it does not, cancel it."""
        try:
            _native.milliseconds(timeout)  # This raises if the timeout is not valid.
            with cancellable(request):
                completed = await self._wait(request, timeout)
            raise_if_cancelled()
            return completed
        finally:
            request.abandon()

    @abstractmethod
    def _wait(self, request: _native.Request[object], timeout: float | None) -> Awaitable[bool]:
        """Wait until the request completes or the timeout passes. Give True if it completed."""

    @abstractmethod
    def start(self, client: _native.Client) -> None:
        """Begin to dispatch events."""

    @abstractmethod
    def stop(self) -> None:
        """Free the descriptors of a client that has closed. Calling this again is harmless."""

    def serve(self, client: _native.Client) -> None:
        """Dispatch events until the client has closed."""

        def stop_when_closed(state: int, _reason: str) -> None:
            if State(state) is State.CLOSED:
                self.stop()

        Watch(self, stop_when_closed)._attach(client.state_watcher)
        if State(client.state()) is State.CLOSED:
            self.stop()
        self.start(client)

    def add_handler(self, handler: Handler) -> int:
        """Add a handler, and return the tag whose events it receives."""
        tag = next(self._tags)
        self._handlers[tag] = handler
        return tag

    def remove_handler(self, tag: int) -> None:
        self._handlers.pop(tag, None)

    def await_loss(self, hold: _native.Hold) -> _native.Request[None]:
        """Start a request that completes when the hold is lost, even if callbacks are queued."""
        return hold.await_loss()

    def internal_runner(self, client: _native.Client) -> Runner:
        """Return a runner for the package's own handlers, which no user's callback can delay."""
        return self

    def check_callback(self, callback: object) -> None:
        """Raise TypeError unless this runner can call the callback."""
        if not callable(callback):
            raise TypeError(f"expected a callback, not {type(callback).__name__}")

    @abstractmethod
    def call(self, callback: Callable[[T], object], argument: T) -> None:
        """Run a user's callback from a handler."""

    @abstractmethod
    async def evaluate(self, function: Callable[[], object]) -> object:
        """Call a user's function, and return its result once that is ready."""

    @abstractmethod
    def repeat(self, step: Callable[[], Coro[None]], interval: float) -> Callable[[], object]:
        """Run `step` after every interval, until the client closes or the result is called."""

    @abstractmethod
    def owner(self) -> int:
        """Return a number for the current thread or task, which no other one ever has."""

    def _dispatch(self, tag: int, code: int, text: str) -> None:
        try:
            if handler := self._handlers.get(tag):
                handler(code, text)
        except self._logged_errors:
            logger.exception("a callback failed")


class ThreadRunner(Runner):
    """A runner that calls the callbacks in order, on one daemon thread."""

    # An uncaught SystemExit would end the thread, and no later callback would run.
    _logged_errors = BaseException

    def __init__(self) -> None:
        super().__init__()
        self._stopped = False
        self._internal: ThreadRunner | None = None
        self._internal_lock = threading.Lock()
        self._repeating: set[threading.Event] = set()  # Setting one of these ends its thread.
        self._thread = threading.local()

    def start(self, client: _native.Client) -> None:
        start_daemon("covey-callbacks", self._run)

    def stop(self) -> None:
        self._stopped = True
        for stopped in self._repeating.copy():
            stopped.set()
        if self._internal is not None:
            self._internal.stop()

    def internal_runner(self, client: _native.Client) -> Runner:
        with self._internal_lock:
            if self._internal is None:
                self._internal = type(self)()
                self._internal.serve(client)
            return self._internal

    def check_callback(self, callback: object) -> None:
        super().check_callback(callback)
        if inspect.iscoroutinefunction(callback):
            raise TypeError(_NEEDS_ASYNCIO)

    def call(self, callback: Callable[[T], object], argument: T) -> None:
        _refuse_coroutine(callback(argument))

    async def evaluate(self, function: Callable[[], object]) -> object:
        return _refuse_coroutine(function())

    def repeat(self, step: Callable[[], Coro[None]], interval: float) -> Callable[[], object]:
        def run() -> None:
            while not self._stopped and not stopped.wait(interval):
                run_blocking(step())
            self._repeating.discard(stopped)

        self._repeating.add(stopped := threading.Event())
        start_daemon("covey-health-check", run)
        return stopped.set

    def owner(self) -> int:
        number: int = vars(self._thread).setdefault("owner", next(self._tags))
        return number

    def _next_events(self) -> list[tuple[int, int, str]]:
        """Wait for events. Return an empty list once the client has closed and none are left."""
        return self.queue.take(not self._stopped)

    def _run(self) -> None:
        while events := self._next_events():
            for event in events:
                self._dispatch(*event)
        self._handlers.clear()


def _refuse_coroutine(outcome: object) -> object:
    if inspect.iscoroutine(outcome):
        outcome.close()
        raise TypeError(_NEEDS_ASYNCIO)
    return outcome


class BlockingRunner(ThreadRunner):
    """The runner of the blocking client. The caller's thread waits inside the native library."""

    async def result(self, request: _native.Request[T]) -> T:
        return request.wait()  # One native call is faster than the general method.

    async def _wait(self, request: _native.Request[object], timeout: float | None) -> bool:
        return request.completes_within(timeout)


class Watch:
    """The subscription of a callback. It lasts until you close it or its client."""

    def __init__(self, runner: Runner, handler: Handler) -> None:
        self._runner = runner
        # This native object sends the events for as long as it is referenced.
        self._source: object = None
        # The bound method keeps this Watch alive, even if the caller drops it.
        self._tag = runner.add_handler(self._handle)
        self._handler: Handler | None = handler

    def close(self) -> None:
        """End the subscription. A callback that is already running finishes."""
        self._handler = None
        self._runner.remove_handler(self._tag)
        source, self._source = self._source, None
        if isinstance(source, _native.Watcher):
            source.release()

    def __enter__(self) -> Watch:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _handle(self, code: int, text: str) -> None:
        if handler := self._handler:
            handler(code, text)

    def _attach(self, open_source: Callable[[_native.Queue, int], T]) -> T:
        try:
            self._source = source = open_source(self._runner.queue, self._tag)
        except BaseException:
            self.close()
            raise
        return source
