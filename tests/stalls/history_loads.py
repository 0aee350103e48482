"""Loads that come from readers of the history."""

import asyncio
import os

import covey
from harness.wire import Op, Session, encode
from stalls.traffic import (
    EPHEMERAL,
    MAX_EPHEMERALS,
    NAME,
    TIMEOUT_SECONDS,
    commit,
    create,
    create_path,
    fill,
    multi,
)
from stalls.trial import LARGEST_TRANSACTION_LIMIT, Trial


def latest_zxid(session: Session) -> int:
    session.call(Op.SYNC, "/")
    return session.last_zxid


async def count_changes(feed: covey.aio.Feed, expected: int) -> None:
    count = 0
    while count < expected:
        count += len((await asyncio.wait_for(feed.poll(), TIMEOUT_SECONDS)).changes)
    assert count == expected


def many_feeds(trial: Trial) -> None:
    """Half of the feeds follow a branch of their own, and the others follow the same one."""
    writer, count, rounds = trial.session(trial.start()), trial.size(500), 100
    paths = [f"/own-{number}" for number in range(count)]
    commit(writer, multi(create(path) for path in [*paths, "/shared"]))
    since = latest_zxid(writer)

    def write() -> None:
        for _ in range(rounds):
            for path in [*paths, "/shared"]:
                writer.send(Op.SET_DATA, path, b"x" * 100, -1)
            assert not any(writer.read_reply().error for _ in range(count + 1))

    async def follow(is_live: bool) -> None:
        clients = [await covey.aio.connect(trial.ensemble.address) for _ in range(50)]
        feeds = [
            await clients[number % 50].feed(path, since=since)
            for number, path in enumerate(paths + ["/shared"] * count)
        ]
        readers = [count_changes(feed, rounds) for feed in feeds]
        writes = [asyncio.to_thread(write)] if is_live else []
        await asyncio.wait_for(asyncio.gather(*readers, *writes), TIMEOUT_SECONDS)
        for client in clients:
            await client.close()

    with trial.step(f"{2 * count:,} feeds follow {rounds * (count + 1):,} writes"):
        asyncio.run(follow(is_live=True))
    with trial.step("They all resume from before those writes"):
        asyncio.run(follow(is_live=False))


def full_replay(trial: Trial) -> None:
    writer, writes = trial.session(trial.start()), trial.size(1_000_000)
    writer.create("/busy")
    since = writer.last_zxid
    request = multi([encode(Op.SET_DATA, False, -1, "/busy", os.urandom(900), -1)] * 1000)
    for _ in range(writes // 1000):
        commit(writer, request)

    async def replay() -> None:
        async with covey.aio.connect(trial.ensemble.address) as client:
            await count_changes(await client.feed("/", since=since), writes // 1000 * 1000)

    with trial.step(f"A feed replays {writes:,} writes of 900 bytes"):
        asyncio.run(replay())


def feed_of_a_session_end(trial: Trial) -> None:
    owner, count = trial.session(trial.start()), trial.size(MAX_EPHEMERALS, MAX_EPHEMERALS)
    create_path(owner, "/owned")
    fill(owner, create(f"/owned/{NAME}", flags=EPHEMERAL), count)

    async def follow() -> None:
        async with covey.aio.connect(trial.ensemble.address) as client:
            feed = await client.feed("/owned", since=latest_zxid(owner))
            await asyncio.gather(
                count_changes(feed, count), asyncio.to_thread(owner.call, Op.CLOSE_SESSION)
            )

    title = f"A feed follows the end of {count:,} ephemerals"
    with trial.step(title, LARGEST_TRANSACTION_LIMIT):
        asyncio.run(follow())


LOADS = many_feeds, full_replay, feed_of_a_session_end
