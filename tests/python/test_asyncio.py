"""What only the asyncio client does."""

import asyncio
import contextlib
import time

import pytest
from python_support import TIMEOUT, eventually, with_client

import covey


def test_a_loss_cancels_the_body_and_the_task_goes_on(address, cluster):
    async def hold_through_an_expiry(client):
        async with client.lock("/lock"):
            cluster.expire(client)
            await asyncio.Event().wait()

    async def test(client):
        with pytest.raises(covey.LockLost):
            await hold_through_an_expiry(client)
        async with client.lock("/lock") as hold:
            await hold.release()
            await client.sync()  # A release is no loss, and cancels nothing.

    with_client(address, test)


def test_cancelling_withdraws_a_waiter_and_releases_a_holder(address):
    async def work(client):
        async with client.lock("/lock"):
            await asyncio.Event().wait()

    async def test(client):
        async with client.subtree("/lock") as nodes:
            sizes = (len(value) async for value in nodes.changes())
            tasks = []
            for wanted in (4, 7):  # The parent, and three nodes for each contender.
                tasks.append(asyncio.create_task(work(client)))
                while await anext(sizes) != wanted:
                    pass
        for task in reversed(tasks):
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
        await client.lock("/lock", timeout=5)
        assert len(await client.children("/lock")) == 3

    with_client(address, test)


def test_calls_in_flight_keep_their_order(address):
    async def test(client):
        await client.create("/a")
        calls = [
            call for n in range(1500) for call in (client.set("/a", b"%d" % n), client.get("/a"))
        ]
        results = await asyncio.gather(*calls)
        assert [int(node.data) for node in results[1::2]] == list(range(1500))

    with_client(address, test)


def test_many_tasks_are_answered_and_leave_the_client_collectable(address):
    async def count(client, path):
        await client.create(path)
        return [(await client.set(path, b"")).version for _ in range(30)]

    async def main():
        client = await covey.aio.connect(address)
        counts = asyncio.gather(*(count(client, f"/{number}") for number in range(50)))
        assert await asyncio.wait_for(counts, TIMEOUT) == [list(range(1, 31))] * 50
        await client.create("/alive", ephemeral=True)
        async with covey.aio.connect(address) as other:
            await other.sync()
            gone = asyncio.Event()
            assert await other.exists("/alive", watch=lambda _: gone.set())
            del client
            await asyncio.wait_for(gone.wait(), 5)  # Half of the session's timeout.

    asyncio.run(main())


def test_a_request_leaves_while_a_later_task_blocks_the_loop(address):
    async def test(client):
        async def wake_together_then(action):
            await client.sync()
            await action()

        async def block():
            with covey.connect(address) as other:
                deadline = time.monotonic() + TIMEOUT
                while not other.exists("/sent"):
                    assert time.monotonic() < deadline

        actions = [lambda: client.create("/sent"), block, *[client.sync] * 20]
        tasks = [asyncio.create_task(wake_together_then(action)) for action in actions]
        await asyncio.sleep(0)
        time.sleep(0.05)  # This makes all the syncs complete in one turn of the loop.
        await asyncio.gather(*tasks)

    with_client(address, test)


def test_closing_answers_every_call_in_flight(address):
    async def test(client):
        await client.lock("/lock")
        calls = [asyncio.create_task(client.lock("/lock"))]
        calls += [asyncio.create_task(client.create(f"/{n}")) for n in range(2000)]
        await asyncio.sleep(0)
        await client.close()
        waiter, *created = await asyncio.gather(*calls, return_exceptions=True)
        assert isinstance(waiter, covey.Closed)
        assert created == [f"/{n}" for n in range(2000)]

    with_client(address, test)


def test_a_callback_may_be_a_coroutine(address):
    async def test(client):
        seen = asyncio.Queue()

        async def read(event):
            await seen.put(await client.get(event.path))

        await client.watch("/a", read)
        await client.create("/a", b"news")
        assert (await seen.get()).data == b"news"

    with_client(address, test)


def test_a_client_refuses_another_loop(address):
    async def test(client):
        with pytest.raises(RuntimeError, match="event loop"):
            await asyncio.to_thread(asyncio.run, client.create("/stray"))
        assert await client.exists("/") is not None

    with_client(address, test)


def test_a_loss_overtakes_a_backlog_of_callbacks(address, cluster):
    handled = []

    def slow(event):
        time.sleep(0.001)
        handled.append(event)

    async def test(client):
        await client.create("/a")
        hold = await client.lock("/lock")
        with await client.watch("/a", slow), covey.connect(address) as writer:
            with writer.transaction() as writes:
                for _ in range(5000):
                    writes.set("/a", b"")
            cluster.expire(client)
            assert await hold.lost.wait()
            assert len(handled) < 2500

    with_client(address, test)


def test_a_busy_view_does_not_pile_up_in_front_of_other_callbacks(address):
    async def test(client):
        config = await client.config("/c", default=0)
        calls = 0
        calls_when_noticed = asyncio.Future()
        await client.watch("/other", lambda _: calls_when_noticed.set_result(calls))

        def change_again(_value):
            nonlocal calls
            calls += 1
            if calls == 50:
                writer.create("/other")
            if not calls_when_noticed.done():
                writer.set_config("/c", calls)
                eventually(lambda: config.value == calls)

        with covey.connect(address) as writer, contextlib.closing(config):
            for _ in range(3):
                config.on_change(change_again)
            assert await calls_when_noticed <= 50 + 2 * 3

    with_client(address, test)


def test_calls_of_a_coroutine_callback_finish_in_order(address):
    async def main():
        async with covey.aio.connect(address) as client:
            finished = asyncio.Queue()

            async def callback(event):
                await asyncio.sleep(0.2 if event.path == "/slow" else 0)
                finished.put_nowait(event.path)

            await client.watch("/", callback, recursive=True)
            await client.create("/slow")
            await client.create("/quick")
            return [await finished.get(), await finished.get()]

    assert asyncio.run(asyncio.wait_for(main(), TIMEOUT)) == ["/slow", "/quick"]
