"""A client builds a copy of the whole tree from a feed, and compares it with the tree."""

from contextlib import suppress

import covey
from covey import EventType
from faults.soak.context import RunContext, retry

TICKS_BETWEEN_COMPARISONS = 25


def apply(copy: dict, batch: covey.Batch) -> None:
    """Each change must be the very next one of its node, so that none is lost or repeated."""
    for kind, path, data, stat in batch.changes:
        before = copy.pop(path, None)
        assert (before is None) == (kind is EventType.CREATED), (batch, before)
        if kind is EventType.DATA_CHANGED:
            assert (stat.czxid, stat.version - 1) == before[:2], (batch, before)
        if kind is not EventType.DELETED:
            copy[path] = (stat.czxid, stat.version, stat.mzxid, data)


async def read_tree(client) -> tuple[int, dict]:
    async with await client.feed("/") as feed:
        state, tree = await feed.poll(), {}
    apply(tree, state)
    return state.zxid, tree


async def advance(context: RunContext, client, copy: dict, since: int, through: int) -> None:
    async with await retry(client.feed, "/", since=since) as feed:
        while since < through and (batch := await retry(feed.poll, 0.1)).zxid <= through:
            assert batch.zxid > since or not batch.changes, (batch, since)
            apply(copy, batch)
            context.counts["Changes that a feed delivered"] += len(batch.changes)
            since = batch.zxid


async def compare_until_the_end(context: RunContext, client) -> None:
    since, copy = await retry(read_tree, client)
    while await context.next_tick(TICKS_BETWEEN_COMPARISONS):
        zxid, tree = await retry(read_tree, client)
        await advance(context, client, copy, since, zxid)
        assert copy == tree, set(copy.items()) ^ set(tree.items())
        context.counts["Copies from a feed that equalled the tree"] += 1
        since = zxid


async def follow(context: RunContext, client) -> None:
    while await context.next_tick():
        context.counts["Feeds that began with the whole tree"] += 1
        # Each server may have purged the cursor, or have been sent a snapshot.
        with suppress(covey.HistoryTrimmed):
            await compare_until_the_end(context, client)
