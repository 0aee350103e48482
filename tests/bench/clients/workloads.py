"""The steps in Python, through covey, covey.aio and kazoo."""

import asyncio
import collections
import itertools
import os
import sys
import threading
import time

from kazoo.client import KazooClient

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


class Covey(Blocking):
    def __init__(self):
        self.client = covey.connect(SERVERS, **OPTIONS)
        self.close = self.client.close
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


class Kazoo(Blocking):
    def __init__(self):
        tls = {"use_ssl": True, "ca": TLS_CA_FILE} if TLS_CA_FILE else {}
        self.client = KazooClient(SERVERS, auth_data=CREDENTIALS, **tls)
        self.client.start()
        self.mutex = self.client.Lock(LOCK)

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


class Asyncio:
    def __init__(self, client):
        self.client = client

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


async def run_tasks():
    async def repeat(step):
        while True:
            await step()

    async with covey.aio.connect(SERVERS, **OPTIONS) as client:
        await asyncio.gather(*(repeat(getattr(Asyncio(client), STEP)) for _ in range(WORKERS)))


def run_threads(connect):
    def repeat(step):
        while True:
            step()

    shared = connect()
    for _ in range(1 if STEP == "pipeline" else WORKERS):
        library = connect() if STEP == "contend" else shared
        threading.Thread(target=repeat, args=[getattr(library, STEP)], daemon=True).start()
    threading.Event().wait()


def report():
    """An interval ends with a step, so that slow steps are counted fairly."""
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
