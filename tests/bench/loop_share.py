"""The CPU time of each read that only a server's loop thread can spend, however many cores it has.

With socket threads forced on, the loop reads and writes no socket itself. What the kernel then
charges to the loop's thread is its own share, including the cost of waking and awaiting the others.

That share matters only when a server is saturated, and its turns then hold many requests. So one
server gets all 300 connections. Its loop has one processor, and its socket thread shares another
with the load. The socket data still crosses between processors, as it would on a large machine.
"""

import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

from bench.measures import load
from bench.system import SystemUnderTest
from bench.table import Sample
from harness import wait_for
from harness.ensemble import Server
from harness.usage import metric, processor_seconds

CONNECTIONS = 300


def usage(server: Server) -> tuple[int, int, float, float]:
    """Returns the requests, the loop's sleeps and CPU seconds, and the server's CPU seconds."""
    pid = server.process.pid
    loop = Path(f"/proc/{pid}/task/{pid}")  # The loop runs on the main thread.
    return (
        metric(server.address, "packets_received"),
        int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", (loop / "status").read_text())[1]),
        int((loop / "schedstat").read_text().split()[0]) / 1e9,
        processor_seconds(pid),
    )


@contextmanager
def saturating(pid: int) -> Iterator[None]:
    """Places the server's threads, and the processes that are started inside the block."""
    allowed = os.sched_getaffinity(0)
    for task in Path(f"/proc/{pid}/task").iterdir():
        if (thread := int(task.name)) == pid:
            os.sched_setaffinity(thread, {min(allowed)})
        else:
            os.sched_setaffinity(thread, {max(allowed)})
            os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def loop_share(system: SystemUnderTest, tls: bool) -> Iterator[Sample]:
    if system.command[0] == "java":
        return
    system.close()
    with patch.dict(os.environ, COVEY_FORCE_SOCKET_THREADS="1"):
        (server,) = system.warmed(size=1, tls=tls).servers
    seconds = system.effort.seconds
    options = {"workload": "read", "in_flight": 1, "warm_up": seconds, "duration": seconds}
    with saturating(server.process.pid), ThreadPoolExecutor() as pool:
        running = pool.submit(load, **system.access(), connections=CONNECTIONS, **options)
        # The window leaves out the connecting, and the writes that make and delete the nodes.
        wait_for(lambda: metric(server.address, "num_alive_connections") >= CONNECTIONS)
        time.sleep(seconds / 2)
        before = usage(server)
        time.sleep(seconds)
        after = usage(server)
        running.result()
    system.close()  # No other row may use this server.
    requests, sleeps, loop, whole = (end - start for start, end in zip(before, after, strict=True))
    title = f"Reads, 300 x 1{', TLS' if tls else ''}, one saturated server"
    yield Sample(f"{title}: CPU that only the loop can spend", "µs", 1e6 * loop / requests)
    yield Sample(f"{title}: CPU that threads can share", "µs", 1e6 * (whole - loop) / requests)
    yield Sample(f"{title}: reads for each sleep of the loop", "reads", requests / sleeps)


GROUPS: dict[str, Callable[[SystemUnderTest], Iterator[Sample]]] = {
    "loop-share": partial(loop_share, tls=False),
    "loop-share-tls": partial(loop_share, tls=True),
}
