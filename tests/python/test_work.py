"""Jobs, counters, groups and partitions: what Python adds to the shared scenarios."""

import asyncio
import gc
import queue

import pytest
from python_support import TIMEOUT, eventually, in_thread, run_python, with_client

import covey


def test_a_job_is_removed_only_by_leaving_its_block_normally(client, cluster):
    jobs = client.queue("/jobs")
    jobs.put(b"mail")
    with pytest.raises(KeyboardInterrupt), jobs.take(timeout=0):
        raise KeyboardInterrupt
    with jobs.take(timeout=TIMEOUT) as job:
        job.retry()
    with jobs.take(timeout=TIMEOUT) as job:
        job.release()
    with pytest.raises(covey.LockLost), jobs.take(timeout=TIMEOUT) as job:  # noqa: PT012
        cluster.expire(client.session_id)
        assert job.lost.wait(TIMEOUT)
    with jobs.take(timeout=TIMEOUT) as job:
        assert (job.data, job.attempts) == (b"mail", 5)
    assert jobs.size() == 0


def test_a_job_may_be_finished_early_and_outlives_its_last_reference(client):
    jobs = client.queue("/jobs")
    for data in (b"first", b"second"):
        jobs.put(data)
    with jobs.take() as job:
        job.finish()
        assert jobs.size() == 1
    jobs.take()
    gc.collect()
    with pytest.raises(covey.Timeout):
        jobs.take(timeout=0)


def test_bad_numbers_are_named_and_change_nothing(client):
    jobs, counter = client.queue("/jobs"), client.counter("/counter")
    jobs.put(b"")
    job = jobs.take()
    for call, cause in [
        (lambda: jobs.put(b"", priority=2**40), "priority"),
        (lambda: jobs.put(b"", delay=-1), "delay"),
        (lambda: jobs.put(b"", delay=10**10), "100 years"),
        (lambda: jobs.put(b"", delay=10**13), "100 years"),
        (lambda: jobs.put(b"", delay=float("nan")), "delay"),
        (lambda: job.retry(delay=float("inf")), "delay"),
        (lambda: counter.add(2**63), "amount"),
        (lambda: client.partitions("/shards", 2**31), "count"),
    ]:
        with pytest.raises(covey.BadArguments, match=cause):
            call()
    with pytest.raises(TypeError, match="integer"):
        counter.add(1.5)
    job.check()
    assert (jobs.size(), counter.add(-(2**63))) == (1, -(2**63))


def test_a_cancelled_task_puts_its_job_back(address):
    async def test(client):
        jobs, taken = client.queue("/jobs"), asyncio.Event()

        async def work():
            async with jobs.take():
                taken.set()
                await asyncio.Event().wait()

        await jobs.put(b"mail")
        workers = [asyncio.create_task(work())]
        await taken.wait()
        workers.append(asyncio.create_task(work()))
        await jobs.size()
        for worker in reversed(workers):
            worker.cancel()
            with pytest.raises(asyncio.CancelledError):
                await worker
        async with jobs.take() as job:
            assert job.attempts == 2
        assert await jobs.size() == 0

    with_client(address, test)


def test_a_child_that_leaves_inherited_blocks_changes_nothing(address):
    script = """
        import os, sys, warnings, covey

        warnings.simplefilter("ignore", DeprecationWarning)  # Python warns of forks with threads.
        client = covey.connect(sys.argv[1])
        jobs = client.queue("/jobs")
        jobs.put(b"")
        with (
            jobs.take() as job,
            client.group("/group", name="me"),
            client.keep("/kept"),
            client.partitions("/shards", 1) as mine,
            client.election("/leader"),
        ):
            owned = next(each for each in mine.changes() if each)
            if child := os.fork():
                assert os.waitpid(child, 0)[1] == 0
                job.check(), owned[0].check()
                print(jobs.size(), client.children("/group"), client.exists("/kept").version)
    """
    assert run_python(script, address) == "1 ['me'] 0\n"


def test_a_member_stays_in_its_group_without_a_reference(client, connect):
    client.group("/group", name="ann")
    gc.collect()
    with connect().group("/group", name="bob", data=b"2") as group:
        assert group.value == {"ann": b"", "bob": b"2"}
    client.sync()
    assert client.children("/group") == ["ann"]


def test_a_partition_moves_when_the_next_mapping_is_asked_for(address):
    with covey.connect(address) as client, client.partitions("/shards", 2) as mine:
        changes = mine.changes(timeout=TIMEOUT)
        both = next(each for each in changes if len(each) == 2)
        assert not both.outdated
        with covey.connect(address) as other, other.partitions("/shards", 2) as theirs:
            kept = next(changes)
            [moving] = both.keys() - kept.keys()
            assert mine.value == mine.value == kept  # These reads release nothing.
            client.put("/flushed", b"", fence=both[moving])
            assert not theirs.value

            waiting = in_thread(next, changes)
            assert eventually(lambda: theirs.value)[moving].token > both[moving].token
            assert both[moving].lost
        assert len(waiting.result(TIMEOUT)) == 2
    assert all(hold.lost for hold in kept.values())


def test_a_busy_loop_hands_partitions_on_and_keeps_working(address):
    working_on = []

    def work(mine):
        for owned in mine.changes():
            while not owned.outdated:
                working_on[:] = owned
                client.sync()
            working_on.clear()

    with covey.connect(address) as client, covey.connect(address) as other:
        mine = client.partitions("/shards", 4)
        worker = in_thread(work, mine)
        eventually(lambda: len(working_on) == 4)
        with other.partitions("/shards", 4) as theirs:
            eventually(lambda: len(theirs.value) == len(working_on) == 2)
            assert {*theirs.value, *working_on} == {0, 1, 2, 3}
        mine.close()
        worker.result(TIMEOUT)


def test_a_partition_moves_when_an_async_callback_has_ended(address):
    async def test(client):
        shares, may_end = asyncio.Queue(), asyncio.Event()

        async def rebalance(owned):
            shares.put_nowait(owned)
            await may_end.wait()

        may_end.set()
        mine = await client.partitions("/shards", 2)
        mine.on_change(rebalance)
        while len(both := await shares.get()) < 2:
            pass
        may_end.clear()
        async with covey.aio.connect(address) as other, other.partitions("/shards", 2) as theirs:
            [moving] = both.keys() - (await shares.get()).keys()
            await client.put("/flushed", b"", fence=both[moving])
            may_end.set()
            assert list(await anext(each async for each in theirs.changes() if each)) == [moving]

    with_client(address, test)


def test_partitions_come_back_with_new_holds_after_an_expiry(client, cluster):
    shares = queue.SimpleQueue()
    client.partitions("/shards", 1).on_change(shares.put)
    old = eventually(lambda: shares.get(timeout=TIMEOUT))[0]
    cluster.expire(client.session_id)
    new = eventually(lambda: shares.get(timeout=TIMEOUT))[0]
    assert (bool(old.lost), bool(new.lost), new.token > old.token) == (True, False, True)
