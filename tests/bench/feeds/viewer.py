"""Does what viewer.c does."""

import asyncio
import sys
import threading

import covey


def print_size(nodes) -> None:
    print(len(nodes), flush=True)


async def view_on_a_loop(address: str, path: str) -> None:
    async with covey.aio.connect(address) as client, client.subtree(path) as view:
        view.on_change(print_size)
        await asyncio.Event().wait()


if __name__ == "__main__":
    flavour, address, path = sys.argv[1:]
    if flavour == "asyncio":
        asyncio.run(view_on_a_loop(address, path))
    with covey.connect(address) as client, client.subtree(path) as view:
        view.on_change(print_size)
        threading.Event().wait()
