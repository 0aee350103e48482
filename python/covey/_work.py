"""Job queues and counters, for both clients."""

from __future__ import annotations

import contextlib
import math
from typing import TypeVar

from covey._connection import Connection, checked_integer
from covey._errors import BadArguments, Forked
from covey._holds import HoldBase, fence_of
from covey._operations import operation
from covey._values import Data

JobT = TypeVar("JobT", bound="JobBase")


class JobBase(HoldBase):
    """A hold on one job, with the job's `data`. `attempts` counts this attempt and earlier ones.

    Leaving the `with` block normally removes the job. An exception, `release()`, a loss or a crash
    puts it back.
    """

    data: bytes
    attempts: int

    async def _finish(self) -> None:
        """Remove the job from its queue, or raise LockLost if another worker may have it."""
        self._forget()
        await self._connection.runner.result(self._native.finish())

    finish = operation(_finish)

    @operation
    async def retry(self, *, delay: float = 0) -> None:
        """Put the job back, so that it can be taken again after `delay` seconds."""
        request = self._native.retry(_checked_delay(delay))
        self._forget()
        await self._connection.runner.result(request)

    async def _exit(self, error: BaseException | None) -> None:
        if error is None and not self._released:
            try:
                with contextlib.suppress(Forked):
                    await self._finish()
            except BaseException:
                self._revoke()  # A job that could not be removed must not stay held.
                raise
        else:
            await super()._exit(error)


class QueueBase:
    """A queue of jobs. Each job is held by one worker at a time, until a worker finishes it."""

    def __init__(self, connection: Connection, path: str) -> None:
        self._connection = connection
        self._path = path

    @operation
    async def put(self, data: Data, *, priority: int = 0, delay: float = 0) -> None:
        """Add a job that can be taken after `delay` seconds.

        Jobs with a higher `priority`, from -1000 to 1000, are taken first.
        """
        priority, delay = checked_integer(priority, 32, "priority"), _checked_delay(delay)
        request = self._connection.native.put_job(self._path, data, priority, delay)
        await self._connection.runner.result(request)

    @operation
    async def size(self) -> int:
        """Count the jobs that are waiting, delayed or held."""
        return await self._connection.runner.result(self._connection.native.count_jobs(self._path))

    async def _take(self, cls: type[JobT], timeout: float | None) -> JobT:
        native, data, attempts = await self._connection.runner.cancellable_result(
            self._connection.native.take_job, self._path, timeout
        )
        job = cls(self._connection, native)
        job.data, job.attempts = data, attempts
        return job


class CounterBase:
    """A 64-bit counter, which is 0 until the first `add`."""

    def __init__(self, connection: Connection, path: str) -> None:
        self._connection = connection
        self._path = path

    @operation
    async def add(self, amount: int = 1, *, fence: HoldBase | None = None) -> int:
        """Add to the counter, and return its new value."""
        amount, hold = checked_integer(amount, 64, "amount"), fence_of(fence, self._connection)
        request = self._connection.native.add_to_counter(self._path, amount, hold)
        return await self._connection.runner.result(request)

    @operation
    async def get(self) -> int:
        """Return the value, which includes every `add` that has completed."""
        return await self._connection.runner.result(self._connection.native.get_counter(self._path))


def _checked_delay(delay: float) -> float:
    if not 0 <= delay < math.inf:
        raise BadArguments(f"a delay must be 0 or a positive number of seconds, not {delay!r}")
    return delay
