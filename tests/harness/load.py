"""Clients that keep working while a test disturbs the ensemble."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import covey
from harness import wait_for


@contextmanager
def repeating(*actions, calls_per_wait=20):
    """Calls each action over and over on a thread of its own, and fails if any call raises.

    An action is passed the number of its earlier calls. The function that is yielded waits until
    every action has been called `calls_per_wait` more times.
    """
    counts, ending = [0] * len(actions), Event()

    def repeat(number):
        while not ending.is_set():
            actions[number](counts[number])
            counts[number] += 1

    def wait_for_more():
        for number, job in enumerate(jobs):
            target = counts[number] + calls_per_wait
            wait_for(lambda n=number, t=target, j=job: counts[n] >= t or (j.done() and j.result()))

    with ThreadPoolExecutor(len(actions)) as pool:
        jobs = [pool.submit(repeat, number) for number in range(len(actions))]
        try:
            wait_for_more()
            yield wait_for_more
        finally:
            ending.set()
        for job in jobs:
            job.result()


@contextmanager
def live_session(deployment, *numbers):
    """Keeps a client of these servers writing, and yields a function that waits for more writes.

    No write may fail, be lost or happen twice. The client must keep its session and its lock.
    """
    addresses = ",".join(deployment.server(number).address for number in numbers)
    with covey.connect(addresses, session_timeout=30, call_timeout=30) as client:
        session, written = client.session_id, []
        client.create("/count")
        with client.lock("/held") as hold:
            with repeating(lambda _: written.append(client.set("/count", b"").version)) as wait:
                yield wait
                hold.check()
            assert written == list(range(1, len(written) + 1))
        assert client.session_id == session
