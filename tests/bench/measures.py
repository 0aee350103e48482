"""One run of each measurement, on an ensemble of either kind."""

import json
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from harness.ensemble import Ensemble
from harness.usage import processor_seconds, resident_mib
from harness.wire import Op, Session

FAILOVER_LIMIT_SECONDS = 120


def load(address: str, **options: object) -> dict:
    """Runs `covey bench`, which fails on any wrong reply."""
    command = ["covey", "bench", "--json", "--servers", address]
    command += [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return json.loads(subprocess.check_output(command))


def load_from_two(address: str, connections: int, **options: object) -> dict:
    """Runs two `covey bench` processes, and reports the worse of their latencies.

    One thread cannot send enough requests when each connection has only one in flight.
    """
    with ThreadPoolExecutor() as pool:
        half = partial(load, connections=connections // 2, **options)
        results = list(pool.map(half, [address] * 2))
    merges = {"per_second": sum, "median_us": max, "p99_us": max}
    return {name: merge(result[name] for result in results) for name, merge in merges.items()}


def start_seconds(ensemble: Ensemble) -> float:
    """Returns the time from starting the three processes until all three serve."""
    began = time.perf_counter()
    ensemble.start()
    return time.perf_counter() - began


def memory_mib(ensemble: Ensemble, field: str = "VmRSS") -> float:
    """Returns the memory of the server that uses most."""
    return max(resident_mib(server.process.pid, field) for server in ensemble.servers)


def processor_time(ensemble: Ensemble) -> float:
    """Returns the CPU seconds that all the servers have used together."""
    return sum(processor_seconds(server.process.pid) for server in ensemble.servers)


def failover(ensemble: Ensemble, how: signal.Signals) -> tuple[float, int]:
    """Signals the leader, and afterwards starts it again.

    Returns the seconds until a session on a follower has written again, and how many of the two
    followers dropped an idle client's connection.
    """
    leader, followers = ensemble.leader(), ensemble.followers()
    bystanders = [Session(follower.address) for follower in followers]
    writer = Session(followers[0].address)
    writer.set("/", b"before")

    began = time.perf_counter()
    leader.process.send_signal(how)
    writer = write_until_new_epoch(writer, followers[0].address, began + FAILOVER_LIMIT_SECONDS)
    seconds = time.perf_counter() - began

    dropped = sum(not close_session(session) for session in bystanders)
    close_session(writer)
    leader.kill()
    ensemble.start()
    return seconds, dropped


def write_until_new_epoch(session: Session, address: str, deadline: float) -> Session:
    """Retries without a pause. A write that the old leader still commits does not count."""
    old_epoch = session.last_zxid >> 32
    connected = True
    while time.perf_counter() < deadline:
        try:
            if not connected:
                session, connected = Session(address, resume=session), True
            session.set("/", b"after")
        except ConnectionError:
            session.close()
            connected = False
        if session.last_zxid >> 32 > old_epoch:
            return session
    raise TimeoutError("no write succeeded under a new leader")


def close_session(session: Session) -> bool:
    """Closes the session. Returns False if its connection had been dropped."""
    with session, suppress(ConnectionError):
        session.call(Op.CLOSE_SESSION)
        return True
    return False
