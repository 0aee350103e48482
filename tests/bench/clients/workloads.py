"""The steps in Python, through covey, covey.aio and kazoo."""

import asyncio
import collections
import contextlib
import itertools
import os
import sys
import threading
import time

from kazoo.client import KazooClient
from kazoo.retry import RetryFailedError

import covey
import covey.aio

LIBRARY, STEP, SERVERS = sys.argv[1:]
ROOT, DIGEST, TLS_CA_FILE = (os.environ[name] for name in ("ROOT", "DIGEST", "TLS_CA_FILE"))
WORKERS, NODES, VALUE_BYTES, MULTI_SIZE, INTERVAL_MS = (
    int(os.environ[name])
    for name in ("WORKERS", "NODES", "VALUE_BYTES", "MULTI_SIZE", "INTERVAL_MS")
)
REGISTRY, _, SERVICE = ROOT.rpartition("/")
VALUE = os.urandom(VALUE_BYTES)
LOCK = f"/locks/{os.getpid()}"
QUEUE, COUNTER, SHARDS = (f"{ROOT}/{name}-{os.getpid()}" for name in ("queue", "counter", "shards"))
HAS_OWN_CLIENTS = STEP in ("contend", "queue", "counter")
# This many are put at a time while the queue is filled. kazoo puts them in one request.
JOBS_IN_FLIGHT = max(1, min(500, 500_000 // (VALUE_BYTES + 1)))
CREDENTIALS = [("digest", DIGEST)] if DIGEST else []
OPTIONS = {"credentials": CREDENTIALS} | ({"tls_ca_file": TLS_CA_FILE} if TLS_CA_FILE else {})

paths = itertools.cycle([f"{ROOT}/{number}" for number in range(NODES)])
new_paths = map(f"{ROOT}/{os.getpid()}-{{}}".format, itertools.count())
holder = threading.Lock()
count = 0


def done(is_right=True):
    global count  # noqa: PLW0603
    if not is_right:
        os.abort()
    count += 1


def exclusively():
    done(holder.acquire(blocking=False))
    holder.release()


class Shares:
    """The number of partitions that each live member owns."""

    def __init__(self):
        self.sizes = {}
        self.changed = threading.Condition()

    def report(self, member, size):
        with self.changed:
            self.sizes[member] = size
            self.changed.notify()

    def are_settled(self, members):
        sizes = [self.sizes.get(member, 0) for member in range(members)]
        return sum(sizes) == NODES and max(sizes) - min(sizes) <= 1

    def wait_until_settled(self, members):
        with self.changed:
            self.changed.wait_for(lambda: self.are_settled(members))


shares = Shares()


class Blocking:
    """The steps that are the same code for covey and for kazoo."""

    def get(self):
        done(len(self.client.get(next(paths))[0]) == VALUE_BYTES)

    def set(self):
        self.client.set(next(paths), VALUE)
        done()

    def churn(self):
        self.client.delete(self.client.create(next(new_paths), VALUE))
        done()

    def sessions(self):
        type(self)().close()
        done()

    def contend(self):
        self.lock()

    def partitions(self):
        with contextlib.ExitStack() as members:
            for member in range(WORKERS):
                members.enter_context(type(self)().membership(member))
            shares.wait_until_settled(WORKERS)
            while True:
                with self.membership(WORKERS):
                    shares.wait_until_settled(WORKERS + 1)
                    done()
                shares.wait_until_settled(WORKERS)
                shares.report(WORKERS, 0)
                done()


class Covey(Blocking):
    def __init__(self):
        self.client = covey.connect(SERVERS, **OPTIONS)
        self.close = self.client.close
        self.jobs, self.ids = self.client.queue(QUEUE), self.client.counter(COUNTER)
        if STEP == "registry":
            self.services = self.client.registry.under(REGISTRY)
            self.changes = self.services.watch(SERVICE).changes()

    def list(self):
        done(len(self.client.children(ROOT)) == NODES)

    def multi(self):
        with self.client.transaction() as writes:
            for path in itertools.islice(paths, MULTI_SIZE):
                writes.set(path, VALUE)
        done(len(writes.results) == MULTI_SIZE)

    def lock(self):
        with self.client.lock(LOCK):
            exclusively()

    def registry(self):
        with self.services.register(SERVICE, address="10.0.0.1", port=1):
            next(each for each in self.changes if len(each) == NODES + 1)
        done(next(each for each in self.changes if len(each) == NODES))

    def fill_queue(self):
        asyncio.run(fill_covey_queue())

    def queue(self):
        self.jobs.put(VALUE)
        with self.jobs.take() as job:
            is_whole = len(job.data) == VALUE_BYTES
        done(is_whole)

    def counter(self):
        done(self.ids.add(1) > 0)

    @contextlib.contextmanager
    def membership(self, member):
        with self.client.partitions(SHARDS, NODES) as mine:
            mine.on_change(lambda owned: shares.report(member, len(owned)))
            yield


class Kazoo(Blocking):
    def __init__(self):
        tls = {"use_ssl": True, "ca": TLS_CA_FILE} if TLS_CA_FILE else {}
        self.client = KazooClient(SERVERS, auth_data=CREDENTIALS, **tls)
        self.client.start()
        self.mutex = self.client.Lock(LOCK)
        self.jobs, self.ids = self.client.LockingQueue(QUEUE), self.client.Counter(COUNTER)

    def close(self):
        self.client.stop()
        self.client.close()

    def pipeline(self):
        window = collections.deque(self.client.get_async(next(paths)) for _ in range(WORKERS))
        for path in paths:
            done(len(window.popleft().get()[0]) == VALUE_BYTES)
            window.append(self.client.get_async(path))

    def list(self):
        done(len(self.client.get_children(ROOT)) == NODES)

    def multi(self):
        writes = self.client.transaction()
        for path in itertools.islice(paths, MULTI_SIZE):
            writes.set_data(path, VALUE)
        done(not isinstance(writes.commit()[0], Exception))

    def lock(self):
        with self.mutex:
            exclusively()

    def registry(self):
        path = self.client.create(next(new_paths), VALUE, ephemeral=True)
        added = len(self.client.get_children(ROOT)) == NODES + 1 and self.client.get(path)
        self.client.delete(path)
        done(added and len(self.client.get_children(ROOT)) == NODES)

    def fill_queue(self):
        for start in range(0, NODES, JOBS_IN_FLIGHT):
            self.jobs.put_all([VALUE] * min(JOBS_IN_FLIGHT, NODES - start))

    def queue(self):
        self.jobs.put(VALUE)
        done(len(self.jobs.get()) == VALUE_BYTES and self.jobs.consume())

    def counter(self):
        with contextlib.suppress(RetryFailedError):
            self.ids += 1
            done()

    @contextlib.contextmanager
    def membership(self, member):
        changed, leaving = threading.Event(), threading.Event()
        partitioner = self.client.SetPartitioner(
            SHARDS,
            range(NODES),
            identifier=str(member),
            time_boundary=0.05,
            state_change_event=changed,
        )

        def follow():
            while changed.wait() and not leaving.is_set():
                changed.clear()
                assert not partitioner.failed
                shares.report(member, len(list(partitioner)) if partitioner.acquired else 0)
                if partitioner.release:
                    partitioner.release_set()

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        yield
        leaving.set()
        changed.set()
        follower.join()
        partitioner.finish()


class Asyncio:
    def __init__(self, client):
        self.client = client
        self.jobs, self.ids = client.queue(QUEUE), client.counter(COUNTER)

    async def get(self):
        done(len((await self.client.get(next(paths)))[0]) == VALUE_BYTES)

    pipeline = get

    async def set(self):
        await self.client.set(next(paths), VALUE)
        done()

    async def list(self):
        done(len(await self.client.children(ROOT)) == NODES)

    async def multi(self):
        async with self.client.transaction() as writes:
            for path in itertools.islice(paths, MULTI_SIZE):
                writes.set(path, VALUE)
        done(len(writes.results) == MULTI_SIZE)

    async def churn(self):
        await self.client.delete(await self.client.create(next(new_paths), VALUE))
        done()

    async def sessions(self):
        async with covey.aio.connect(SERVERS, **OPTIONS):
            done()

    async def registry(self):
        services = self.client.registry.under(REGISTRY)
        changes = (await services.watch(SERVICE)).changes()
        while True:
            async with services.register(SERVICE, address="10.0.0.1", port=1):
                await anext(each async for each in changes if len(each) == NODES + 1)
            done(await anext(each async for each in changes if len(each) == NODES))

    async def queue(self):
        await self.jobs.put(VALUE)
        async with self.jobs.take() as job:
            is_whole = len(job.data) == VALUE_BYTES
        done(is_whole)

    async def counter(self):
        done(await self.ids.add(1) > 0)

    async def partitions(self):
        changed = asyncio.Event()

        async def join(client, member):
            mine = await client.partitions(SHARDS, NODES)
            mine.on_change(lambda owned: (shares.report(member, len(owned)), changed.set()))
            return mine

        async def until_settled(members):
            while not shares.are_settled(members):
                changed.clear()
                await changed.wait()

        clients = [await covey.aio.connect(SERVERS, **OPTIONS) for _ in range(WORKERS)]
        await asyncio.gather(*map(join, clients, range(WORKERS)))
        await until_settled(WORKERS)
        while True:
            async with await join(self.client, WORKERS):
                await until_settled(WORKERS + 1)
                done()
            await until_settled(WORKERS)
            shares.report(WORKERS, 0)
            done()


async def fill_covey_queue():
    async with covey.aio.connect(SERVERS, **OPTIONS) as client:
        for start in range(0, NODES, JOBS_IN_FLIGHT):
            batch = range(min(JOBS_IN_FLIGHT, NODES - start))
            await asyncio.gather(*(client.queue(QUEUE).put(VALUE) for _ in batch))


async def run_tasks():
    async def repeat():
        client = await covey.aio.connect(SERVERS, **OPTIONS) if HAS_OWN_CLIENTS else shared
        step = getattr(Asyncio(client), STEP)
        while True:
            await step()

    if STEP == "queue":
        await fill_covey_queue()
    async with covey.aio.connect(SERVERS, **OPTIONS) as shared:
        await asyncio.gather(*(repeat() for _ in range(1 if STEP == "partitions" else WORKERS)))


def run_threads(connect):
    def repeat(step):
        while True:
            step()

    shared = connect()
    if STEP == "queue":
        shared.fill_queue()
    for _ in range(1 if STEP in ("pipeline", "partitions") else WORKERS):
        library = connect() if HAS_OWN_CLIENTS else shared
        threading.Thread(target=repeat, args=[getattr(library, STEP)], daemon=True).start()
    threading.Event().wait()


def report():
    """An interval ends with a step, so that slow steps are counted fairly."""
    while count == 0:  # Filling a queue, or sharing out the first partitions, is not timed.
        time.sleep(0.001)
    began, before = time.monotonic(), count
    while True:
        time.sleep(INTERVAL_MS / 1000)
        reached = count
        while count == reached:
            time.sleep(0.001)
        now, reached = time.monotonic(), count
        print((reached - before) / (now - began), flush=True)
        began, before = now, reached


def fail(failure):
    threading.__excepthook__(failure)
    os.abort()


threading.excepthook = fail
threading.Thread(target=report, daemon=True).start()
if LIBRARY == "asyncio":
    asyncio.run(run_tasks())
else:
    run_threads(Covey if LIBRARY == "covey" else Kazoo)
