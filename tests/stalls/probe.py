"""Measures stalls, by pinging servers from a process that no load holds up."""

import multiprocessing
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from threading import Event
from typing import NamedTuple

from harness.ensemble import Server
from harness.usage import loop_seconds
from harness.wire import Op, Session

PAUSE_SECONDS = 0.005


class Stall(NamedTuple):
    """The longest gaps between two answered pings."""

    cpu_seconds: float = (
        0  # A busy machine lengthens the wall time, but hardly the loop's CPU time.
    )
    wall_seconds: float = 0
    disconnected: bool = False


def worst(*stalls: Stall) -> Stall:
    return Stall(*map(max, zip(*stalls, strict=True)))


def ping_until(ending: Event, session: Session, pid: int) -> Stall:
    longest, cpu, wall = Stall(), loop_seconds(pid), time.monotonic()
    is_last = disconnected = False
    while not (is_last or disconnected):
        is_last = ending.wait(PAUSE_SECONDS)
        try:
            session.ping()
        except OSError:
            disconnected = True
        last_cpu, last_wall, cpu, wall = cpu, wall, loop_seconds(pid), time.monotonic()
        longest = worst(longest, Stall(cpu - last_cpu, wall - last_wall, disconnected))
    if not disconnected:
        session.send(Op.CLOSE_SESSION)
    return longest


def ping_all(servers: Sequence[tuple[str, int]], parent: Connection) -> None:
    ending = Event()
    sessions = [(Session(address), pid) for address, pid in servers]
    with ThreadPoolExecutor(len(sessions)) as pool:
        try:
            jobs = [pool.submit(ping_until, ending, *each) for each in sessions]
            parent.send("ready")
            parent.recv()
        finally:
            ending.set()
    parent.send(worst(*(job.result() for job in jobs)))


class Probe:
    """Pings the servers until finish()."""

    def __init__(self, servers: Sequence[Server]) -> None:
        # A forked process would keep the load's sockets open.
        processes = multiprocessing.get_context("spawn")
        self._pipe, child = processes.Pipe()
        targets = [(server.address, server.process.pid) for server in servers]
        self._process = processes.Process(target=ping_all, args=(targets, child), daemon=True)
        with child:
            self._process.start()
        self._pipe.recv()

    def finish(self) -> Stall:
        with self._pipe:
            self._pipe.send("finish")
            stall = self._pipe.recv()
        self._process.join()
        return stall
