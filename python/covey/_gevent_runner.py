"""The runner of the blocking client in a program that gevent has patched.

In such a program a thread is a greenlet, and a wait inside the native library would stop every
greenlet. So this runner waits only in `select` and `threading`, which gevent has made cooperative.
"""

from __future__ import annotations

import select
import sys
import threading
import time

from covey import _native
from covey._runner import ThreadRunner
from covey._threads import start_daemon
from covey._values import State

# A wait wakes this often to check whether the client has closed.
_POLL_SECONDS = 1.0
# No request has this tag.
_STATE_TAG = 0


def is_patched_by_gevent() -> bool:
    monkey = sys.modules.get("gevent.monkey")
    return monkey is not None and bool(monkey.is_module_patched("threading"))


class GeventRunner(ThreadRunner):
    """A runner whose completions have their own queue, so that no callback can delay them."""

    def __init__(self) -> None:
        super().__init__()
        self.completions = self._completions = _native.Queue()
        self._waiters: dict[int, threading.Event] = {}
        self._selecting = {queue: threading.Lock() for queue in (self.queue, self._completions)}
        self._state_watcher: _native.Watcher | None = None

    def start(self, client: _native.Client) -> None:
        super().start(client)
        self._state_watcher = client.state_watcher(self._completions, _STATE_TAG)
        start_daemon("covey-completions", self._wake_waiters)

    def stop(self) -> None:
        super().stop()
        # Both queues have received the change of state, so both calls to `select` return soon.
        for queue, selecting in self._selecting.items():
            with selecting:
                queue.close_descriptor()

    async def _wait(self, request: _native.Request[object], timeout: float | None) -> bool:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        completed = self._waiters[request.tag] = threading.Event()
        try:
            while not request.completes_within(0):
                if (left := deadline - time.monotonic()) <= 0:
                    return False
                completed.wait(min(left, _POLL_SECONDS))
            return True
        finally:
            del self._waiters[request.tag]

    def _wake_waiters(self) -> None:
        while events := self._take(self._completions):
            for tag, code, _ in events:
                if waiter := self._waiters.get(tag):
                    waiter.set()
                elif tag == _STATE_TAG and State(code) is State.CLOSED:
                    self.stop()

    def _next_events(self) -> list[tuple[int, int, str]]:
        return self._take(self.queue)

    def _take(self, queue: _native.Queue) -> list[tuple[int, int, str]]:
        while not self._stopped:
            with self._selecting[queue]:
                select.select([queue.descriptor()], [], [], _POLL_SECONDS)
            if events := queue.take(False):
                return events
        return queue.take(False)
