"""A client that keeps writing while an operator changes the ensemble."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import covey
from harness import wait_for


@contextmanager
def counting(client):
    """Yields a function that waits for more writes. None may fail, be lost or happen twice."""
    written, done = [], Event()

    def write():
        while not done.is_set():
            written.append(client.set("/count", b"").version)

    def wait_for_more():
        target = len(written) + 20
        wait_for(lambda: len(written) >= target or writer.done())

    client.create("/count")
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            yield wait_for_more
        finally:
            done.set()
        writer.result()
    assert written == list(range(1, len(written) + 1))


@contextmanager
def live_session(site, *numbers):
    """As `counting`, with a client of these servers that must keep its session and its lock."""
    addresses = ",".join(site.server(number).address for number in numbers)
    with covey.connect(addresses, session_timeout=30, call_timeout=30) as client:
        session = client.session_id
        with client.lock("/held") as hold, counting(client) as wait_for_writes:
            yield wait_for_writes
            hold.check()
        assert client.session_id == session
