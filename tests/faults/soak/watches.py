"""One client watches a node. Another changes it just once, so no later event hides a lost one."""

import asyncio
from contextlib import suppress

import covey
from faults.soak.stage import INTERRUPTIONS, Stage, ensure, persist

# The event has reached the client before the read that shows its change. Only callbacks remain.
CALLBACK_SECONDS = 10


async def change_once(stage: Stage, changer, path: str, version: int) -> None:
    await stage.goes_on(beats=stage.random.randrange(8))  # Time for a fault to come between.
    await persist(changer.set, path, b"", version=version, unless=covey.Conflict)


async def see_change(watcher, path: str, version: int, events: asyncio.Queue) -> None:
    await persist(watcher.sync)
    seen = (await persist(watcher.get, path)).stat.version
    assert seen == version + 1, f"{path} has version {seen} after one change to {version}"
    try:
        await asyncio.wait_for(events.get(), CALLBACK_SECONDS)
    except asyncio.TimeoutError:
        raise AssertionError(f"no event told of version {seen} of {path}") from None


async def watch_once_at_a_time(stage: Stage, watcher, changer, path: str) -> None:
    await ensure(watcher, path)
    version = 0
    while await stage.goes_on():
        events = asyncio.Queue()
        with suppress(*INTERRUPTIONS):
            seen = (await watcher.get(path, watch=events.put_nowait)).stat.version
            assert seen == version, f"{path} went from version {version} to {seen} for one client"
            await change_once(stage, changer, path, version)
            await see_change(watcher, path, version, events)
            version += 1
            stage.counts["One-shot watches that fired"] += 1


async def watch_for_good(stage: Stage, watcher, changer, path: str) -> None:
    await ensure(watcher, path)
    events, version = asyncio.Queue(), 0
    await persist(watcher.watch, path, events.put_nowait)
    while await stage.goes_on():
        while not events.empty():
            events.get_nowait()
        await change_once(stage, changer, path, version)
        await see_change(watcher, path, version, events)
        version += 1
        stage.counts["Changes that a persistent watch told of"] += 1
