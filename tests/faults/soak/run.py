"""Runs the soak test. A failure raises AssertionError, and leaves the logs and the history."""

import asyncio
import os
import re
import time
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import covey
from faults import history
from faults.soak import feeds, watches
from faults.soak.context import RunContext
from faults.soak.gauges import Gauges, Trend
from faults.soak.ledger import Ledger
from faults.soak.locks import Locks
from faults.soak.nemesis import Nemesis
from faults.soak.registers import Registers
from faults.soak.stock import StockClient
from harness import wait_for
from harness.deployment import SUPER_DIGEST

# A server that is away for a second is often behind the log, and needs a snapshot.
SETTINGS = {
    "snapshotLogBytes": 32768,
    "logSegmentBytes": 16384,
    "historyBytes": 8192,
    "historyRetentionBytes": 1 << 20,
    "autopurge.snapRetainCount": 1,
    "reconfigEnabled": True,
    **dict([SUPER_DIGEST.split("=", 1)]),
}

# The short timeouts expire sessions, lose holds and leave outcomes unknown.
OWN_CLIENTS = [
    {"session_timeout": 10},
    {"session_timeout": 10, "call_timeout": 0.6},
    {"session_timeout": 0.8},
    {"session_timeout": 1.2},
]
STOCK_SESSION_TIMEOUTS = [10, 1]

LOGGED = {
    "Snapshots installed": "installed the leader's snapshot",
    "Logs truncated": "dropping the uncommitted proposals",
    "Sessions expired": "expiring session",
}
SECONDS_TO_FINISH = 60


@dataclass
class Result:
    counts: Counter
    trends: list[Trend]
    verdict: str


def run(directory: Path, seconds: float, seed: int) -> Result:
    """Runs for `seconds`, or longer if that is needed to use every kind of fault."""
    context, calls = RunContext(seed), directory / "history"
    with covey.LocalCluster(3, observers=1, settings=SETTINGS, directory=directory) as cluster:
        with calls.open("w") as file:
            trends = asyncio.run(
                run_workloads(cluster, context, Registers(context, file), seconds, seed)
            )
        assert_servers_agree(cluster)
        logs = "".join(server.log for server in cluster.servers)

    # A server that repairs itself would otherwise hide the fault.
    alarms = re.findall(r"^.*(?:\berror\b|diverged|damaged|rebuil).*", logs, re.MULTILINE)
    assert not alarms, alarms
    context.counts.update({title: logs.count(words) for title, words in LOGGED.items()})
    context.counts["Leader changes"] = len(context.epochs) - 1

    linearizable, verdict = history.check(calls)
    assert linearizable, verdict
    falsified = history.save(directory / "falsified", history.with_one_stale_read(calls))
    assert not history.check(falsified)[0], "the checker accepted a stale read"
    return Result(context.counts, trends, f"{verdict}, and with one read made stale they are not")


async def run_workloads(cluster, context, registers, seconds, seed) -> list[Trend]:
    async with AsyncExitStack() as stack:
        enter, address = stack.enter_async_context, cluster.address
        own = [await enter(covey.aio.connect(address, **options)) for options in OWN_CLIENTS]
        stock = [await enter(StockClient(address, timeout)) for timeout in STOCK_SESSION_TIMEOUTS]
        readers = [await enter(covey.aio.connect(server.address)) for server in cluster.servers]
        nemesis = Nemesis(cluster, context, own, seed)
        gauges = Gauges({"The surviving server": nemesis.survivor.pid, "The clients": os.getpid()})
        jobs = workloads(context, registers, own, stock, readers)
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline or not nemesis.has_used_every_fault:
                await asyncio.to_thread(nemesis.round)
                gauges.sample()
                raise_any_failure(tasks)
            context.ending = True
            _, stuck = await asyncio.wait(tasks, timeout=SECONDS_TO_FINISH)
            raise_any_failure(tasks)
            assert not stuck, f"no progress once the faults had stopped: {stuck}"
        finally:
            for task in tasks:
                task.cancel()
        return list(gauges.trends())


def workloads(context, registers, own, stock, readers):
    clients, locks = [*own, *stock], Locks(context)
    yield registers.rotate(own[0])
    for number, client in enumerate(clients, 1):
        other = clients[number % len(clients)]
        yield registers.run_client(client, number)
        yield Ledger(context, client, str(number)).run()
        yield watches.watch_one_shot(context, client, other, f"/once-{number}")
        if client in own:
            yield watches.watch_persistently(context, client, other, f"/persistent-{number}")
            yield locks.contend(client)
            yield feeds.follow(context, client)
    # On a server that is cut off, any other client's reads wait behind its writes.
    for number, reader in enumerate(readers, len(clients) + 1):
        yield registers.run_client(reader, number, only_read=True)


def raise_any_failure(tasks) -> None:
    for task in tasks:
        if task.done():
            task.result()


def assert_servers_agree(cluster) -> None:
    def tree(client):
        client.sync()
        with client.subtree("/") as view:
            return dict(view.value)

    cluster.wait()
    assert all(server.pid for server in cluster.servers)
    first, *others = (cluster.client(server) for server in cluster.servers)
    wait_for(lambda: all(tree(other) == tree(first) for other in others), every=0.5)
