"""Who holds and who waits: reentrancy, the leader loop and cancellation."""

import asyncio
import queue
import threading

import pytest
from python_support import TIMEOUT, eventually, in_thread, run_python, with_client

import covey


@pytest.fixture
def blocking(address):
    with covey.connect(address) as client:
        yield client


def test_a_lock_is_reentrant_for_its_thread_alone(blocking):
    def lock():
        return blocking.lock("/lock", reentrant=True, timeout=0)

    with lock() as outer, lock() as inner:
        assert inner.token == outer.token
        assert isinstance(in_thread(lock).exception(TIMEOUT), covey.Timeout)
        with pytest.raises(covey.Timeout):
            blocking.lock("/lock", timeout=0)

    first = threading.Thread(target=lock)
    first.start()
    first.join()
    # The next thread is likely to get the ended one's ident.
    assert isinstance(in_thread(lock).exception(TIMEOUT), covey.Timeout)


def test_a_lock_is_reentrant_for_its_task_alone(address):
    async def test(client):
        async def lock():
            await client.lock("/lock", reentrant=True, timeout=0)

        async with client.lock("/lock", reentrant=True):
            await asyncio.wait_for(client.lock("/lock", reentrant=True), TIMEOUT)
            with pytest.raises(covey.Timeout):
                await asyncio.create_task(lock())

    with_client(address, test)


def test_contenders_are_described(client):
    with client.lock(path for path in ("/b", "/a")) as hold:
        [holder] = client.contenders("/a")
        assert (holder.holds, holder.shared, holder.session_id) == (True, False, client.session_id)
    with client.lock("/a", shared=True, name="reader") as hold:
        assert client.contenders("/a") == [
            covey.Contender("reader", hold.token, True, True, client.session_id)
        ]
    for paths in ([], "/a\0/b", ["/a\0/b"]):
        with pytest.raises(covey.BadArguments):
            client.lock(paths)


@pytest.mark.parametrize("ending", ["election", "client"])
def test_the_leader_loop_queues_again_until_it_is_closed(blocking, cluster, ending):
    election, terms = blocking.election("/leader", name="ann"), queue.SimpleQueue()

    def work(hold):
        terms.put(hold)
        hold.lost.wait()

    running = in_thread(election.run, work)
    first = terms.get(timeout=TIMEOUT)
    cluster.expire(blocking)
    assert terms.get(timeout=TIMEOUT).token > first.token
    assert [one.name for one in election.participants()] == ["ann"]
    (election if ending == "election" else blocking).close()
    running.result(TIMEOUT)
    assert terms.empty()


def test_the_leader_loop_ends_with_an_error_or_while_it_waits(blocking):
    election = blocking.election("/leader")
    with pytest.raises(ZeroDivisionError):
        election.run(lambda _: 1 / 0)
    closed = blocking.keep("/kept")
    closed.close()
    with pytest.raises(covey.Closed):
        election.run(lambda _: closed.set(b""))
    with election.lead(timeout=0):
        running = in_thread(election.run, pytest.fail)
        eventually(lambda: len(election.participants()) == 2)
        election.close()
        running.result(TIMEOUT)
        eventually(lambda: len(election.participants()) == 1)


def test_a_loss_or_a_close_cancels_the_leaders_task(address, cluster):
    async def test(client):
        election, terms = client.election("/leader"), asyncio.Queue()

        async def work(hold):
            terms.put_nowait(hold.token)
            await asyncio.Event().wait()

        running = asyncio.create_task(election.run(work))
        first = await terms.get()
        cluster.expire(client)
        assert await terms.get() > first
        election.close()
        await running
        assert await election.leader() is None

    with_client(address, test)


def test_a_cancellation_ends_every_kind_of_wait_and_leaves_nothing(blocking, address):
    hold = blocking.lock("/lock")
    blocking.semaphore("/pool", 1)
    blocking.election("/leader").lead()
    other, stop = covey.connect(address), covey.Cancellation()
    waits = [
        lambda: other.lock(["/free", "/lock"]),
        lambda: other.semaphore("/pool", 1),
        lambda: other.election("/leader").run(pytest.fail),
        lambda: other.barrier("/barrier", 2),
        other.queue("/jobs").take,
        lambda: list(other.node("/node").changes()),
        hold.lost.wait,
    ]

    def wait_inside(wait):
        with stop, covey.Cancellation():
            wait()

    waiters = [in_thread(wait_inside, wait) for wait in waits]
    eventually(lambda: len(stop._requests) == len(waits))
    stop.cancel()
    for waiter in waiters + [in_thread(wait_inside, wait) for wait in waits]:
        assert isinstance(waiter.exception(TIMEOUT), covey.Cancelled)
    eventually(lambda: other.ephemerals() == [])
    other.lock("/free", timeout=0)


@pytest.mark.parametrize("prelude", ["", "from gevent import monkey; monkey.patch_all()"])
def test_a_signal_stops_a_worker_after_the_job_in_hand(prelude, address):
    script = f"""
        {prelude}
        import signal, sys, covey

        client, stop = covey.connect(sys.argv[1]), covey.Cancellation()
        jobs = client.queue("/jobs")
        signal.signal(signal.SIGALRM, lambda *_: stop.cancel())

        def work():
            try:
                with stop:
                    while True:
                        with jobs.take() as job:
                            signal.raise_signal(signal.SIGALRM)
                            client.put("/done", job.data, fence=job)
            except covey.Cancelled:
                print(jobs.size())

        signal.setitimer(signal.ITIMER_REAL, 0.1)
        work()
        stop = covey.Cancellation()
        jobs.put(b"first"), jobs.put(b"second")
        work()
    """
    assert run_python(script, address) == "0\n1\n"
