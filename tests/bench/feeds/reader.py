"""Does what reader.c does."""

import asyncio
import sys

import covey


def is_last(batch: covey.Batch) -> bool:
    return bool(batch.changes) and batch.changes[0].path == "/done"


def follow(address: str, since: int) -> int:
    changes = 0
    with covey.connect(address) as client:
        for batch in client.feed("/", since=since):
            changes += len(batch.changes)
            if is_last(batch):
                break
    return changes


async def follow_on_a_loop(address: str, since: int) -> int:
    changes = 0
    async with covey.aio.connect(address) as client:
        async for batch in await client.feed("/", since=since):
            changes += len(batch.changes)
            if is_last(batch):
                break
    return changes


if __name__ == "__main__":
    flavour, arguments = sys.argv[1], (sys.argv[2], int(sys.argv[3]))
    print(
        follow(*arguments) if flavour == "blocking" else asyncio.run(follow_on_a_loop(*arguments))
    )
