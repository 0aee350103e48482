"""One client watches a node. Another changes it just once, so no later event hides a lost one."""

import asyncio
from contextlib import suppress

import covey
from faults.soak.context import TRANSIENT_ERRORS, RunContext, ensure, retry

# The event reaches the client before the read that shows its change, so this only has to cover the
# delivery of callbacks.
CALLBACK_SECONDS = 10


async def change_once(context: RunContext, changer, path: str, version: int) -> None:
    await context.next_tick(ticks=context.random.randrange(8))  # This leaves time for a fault.
    await retry(changer.set, path, b"", version=version, unless=covey.Conflict)


async def see_change(watcher, path: str, version: int, events: asyncio.Queue) -> None:
    await retry(watcher.sync)
    seen = (await retry(watcher.get, path)).stat.version
    assert seen == version + 1, f"{path} has version {seen} after one change to {version}"
    try:
        await asyncio.wait_for(events.get(), CALLBACK_SECONDS)
    except asyncio.TimeoutError:
        raise AssertionError(f"no event reported version {seen} of {path}") from None


async def watch_one_shot(context: RunContext, watcher, changer, path: str) -> None:
    await ensure(watcher, path)
    version = 0
    while await context.next_tick():
        events = asyncio.Queue()
        with suppress(*TRANSIENT_ERRORS):
            seen = (await watcher.get(path, watch=events.put_nowait)).stat.version
            assert seen == version, f"{path} went from version {version} to {seen} for one client"
            await change_once(context, changer, path, version)
            await see_change(watcher, path, version, events)
            version += 1
            context.counts["One-shot watches that fired"] += 1


async def watch_persistently(context: RunContext, watcher, changer, path: str) -> None:
    await ensure(watcher, path)
    events, version = asyncio.Queue(), 0
    await retry(watcher.watch, path, events.put_nowait)
    while await context.next_tick():
        while not events.empty():
            events.get_nowait()
        await change_once(context, changer, path, version)
        await see_change(watcher, path, version, events)
        version += 1
        context.counts["Changes that a persistent watch reported"] += 1
