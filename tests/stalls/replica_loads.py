"""Loads under which one follower has a thin link or a slow disk."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from itertools import repeat

from harness import wait_for, web
from harness.ensemble import Server
from harness.load import repeating
from harness.relay import Relays
from harness.slow_disk import slow_syncs
from harness.wire import Op, encode
from stalls.traffic import EPHEMERAL, REPLY_HEADER_BYTES, STAT_BYTES, TIMEOUT_SECONDS, exchange
from stalls.trial import Trial

MAX_STALENESS_SECONDS = 10
TICK_SECONDS = 0.1


def start_behind_relays(trial: Trial) -> tuple[Server, Server, Relays]:
    """Returns the leader, and a follower whose links pass through the relays."""
    relays = trial.enter_context(closing(Relays(small_buffers=True)))
    remote, *others = trial.ensemble.servers  # The lowest id loses every tie in an election.
    for near in others:
        for caller, callee in (near, remote), (remote, near):
            relay = relays.open(caller.address, callee.address, callee.quorum_address)
            settings = caller.settings.read_text()
            caller.settings.write_text(settings.replace(f"={callee.quorum_address}:", f"={relay}:"))
    leader = trial.start()
    assert leader is not remote
    return leader, remote, relays


def limit_rate(relays: Relays, one: Server, other: Server, bytes_per_second: float) -> None:
    for direction in (one.address, other.address), (other.address, one.address):
        relays.gates[direction] = lambda size: time.sleep(size / bytes_per_second)


def thin_link(trial: Trial) -> None:
    """A follower's clients fill its link to the leader. A client that only pings must survive."""
    leader, remote, relays = start_behind_relays(trial)
    reader, writers = trial.session(leader), trial.sessions([remote], trial.size(32))
    reader.create("/bulk")
    bystander = trial.session(remote, timeout_ms=10_000)
    bystander.create("/alive", flags=EPHEMERAL)
    write = encode(encode(1, Op.SET_DATA, "/bulk", os.urandom(1_000_000), -1))

    def ping(_: int) -> None:
        bystander.ping()
        time.sleep(TICK_SECONDS)

    limit_rate(relays, leader, remote, 20e6 / 8)
    with trial.step(f"{len(writers):,} writes of 1 MB share a link of 20 Mbit/s"):
        with repeating(ping, calls_per_wait=1):
            exchange(writers, repeat(write), REPLY_HEADER_BYTES + STAT_BYTES)
        assert bystander.get("/alive") == b""


def outrun(
    trial: Trial,
    title: str,
    follower: Server,
    bytes_per_second: int,
    slow_down: Callable[[], None],
    restore: Callable[[], None],
) -> None:
    """Writes faster than the follower can follow. It must serve recent data or none."""
    leader = trial.ensemble.leader()
    writer, value = (
        trial.session(leader),
        os.urandom(min(round(bytes_per_second * TICK_SECONDS), 10**6)),
    )
    writer.create("/bulk")
    writer.create("/clock", repr(time.monotonic()).encode())
    reader = trial.session(follower)

    def write(_: int) -> None:
        began = time.monotonic()
        writer.set("/bulk", value)
        writer.set("/clock", repr(time.monotonic()).encode())
        time.sleep(max(0, began + len(value) / bytes_per_second - time.monotonic()))

    def is_ready() -> bool:
        return web.ask(trial.ensemble.http(follower), "/readyz").status == 200

    with trial.step(title, servers=[s for s in trial.ensemble.servers if s is not follower]):
        slow_down()
        end = time.monotonic() + 2 * MAX_STALENESS_SECONDS
        with repeating(write, calls_per_wait=1):
            with suppress(ConnectionError):
                while (asked := time.monotonic()) < end:
                    age = asked - float(reader.call(Op.GET_DATA, "/clock", False).buffer())
                    # The clock's next tick is the first write that the reader has missed.
                    assert age < MAX_STALENESS_SECONDS + 1, f"a read was {age:.1f} s old"
                    time.sleep(TICK_SECONDS)
            if time.monotonic() < end:
                assert not is_ready(), "the follower dropped its client, and says that it is ready"
        restore()
        wait_for(is_ready, TIMEOUT_SECONDS, every=TICK_SECONDS)
        assert trial.session(follower).get("/clock") == writer.get("/clock")


def slow_link(trial: Trial) -> None:
    leader, remote, relays = start_behind_relays(trial)
    slow_down = partial(limit_rate, relays, leader, remote, 100_000)
    rate = trial.size(900_000)
    outrun(
        trial,
        f"Writes of {rate / 1000:,.0f} KB/s meet a link of 100 KB/s",
        remote,
        rate,
        slow_down,
        relays.gates.clear,
    )


def slow_disk(trial: Trial) -> None:
    slow, switch = trial.ensemble.servers[0], trial.directory / "syncs-are-slow"
    preload = slow_syncs(trial.directory, microseconds=3_000_000, only_while=switch)
    slow.start([*preload, *trial.ensemble.command])
    assert trial.start() is not slow
    rate = trial.size(8_000_000)
    title = f"Writes of {rate / 1000:,.0f} KB/s meet syncs of 3 s"
    outrun(trial, title, slow, rate, switch.touch, switch.unlink)


LOADS = thin_link, slow_link, slow_disk
