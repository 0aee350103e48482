"""Cancelling waits from another thread or from a signal handler."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from covey import _native
from covey._errors import Cancelled

if TYPE_CHECKING:
    from typing_extensions import Self

# The cancellations whose `with` blocks the current thread or task is in.
entered: ContextVar[tuple[Cancellation, ...]] = ContextVar("covey_cancellations", default=())


class Cancellation:
    """A way to end the waits inside `with` blocks, in any number of threads or tasks.

    After `cancel()`, each call in such a block that would wait for another process withdraws, and
    raises Cancelled. Reads, writes and releases go on, so the work in hand can be finished.
    """

    # This class takes no lock, because a signal handler may interrupt the thread that holds it.
    def __init__(self) -> None:
        self._cancelled = False
        self._requests: set[_native.Request[object]] = set()

    @property
    def cancelled(self) -> bool:
        """Whether `cancel` has been called."""
        return self._cancelled

    def cancel(self) -> None:
        """End the present and future waits. Any thread or signal handler may call this."""
        self._cancelled = True
        for request in self._requests.copy():
            request.cancel()

    def __enter__(self) -> Self:
        entered.set((*entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        entered.set(entered.get()[:-1])


def raise_if_cancelled() -> None:
    for cancellation in entered.get():
        if cancellation.cancelled:
            raise Cancelled("the wait was cancelled")


@contextmanager
def cancellable(request: _native.Request[object]) -> Iterator[None]:
    """Let the cancellations that the caller has entered cancel the request."""
    cancellations = entered.get()
    try:
        for cancellation in cancellations:
            cancellation._requests.add(request)
            if cancellation.cancelled:
                request.cancel()
        yield
    finally:
        for cancellation in cancellations:
            cancellation._requests.discard(request)
