"""The workloads in Python, through covey and through kazoo."""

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

LIBRARY, WORKLOAD, SERVERS, INTERVAL_MS = sys.argv[1:]
IN_FLIGHT = 100
CONTENDERS = 50
LOCK = f"/locks/{os.getpid()}"

paths = itertools.cycle([f"/clients/{number}" for number in range(2000)])
holder = threading.Lock()
count = 0


def check(node):
    global count  # noqa: PLW0603
    if len(node[0]) != 100:
        os.abort()
    count += 1


def work():
    global count  # noqa: PLW0603
    if not holder.acquire(blocking=False):
        os.abort()
    count += 1
    holder.release()


def connect():
    if LIBRARY == "covey":
        return covey.connect(SERVERS)
    client = KazooClient(SERVERS)
    client.start()
    return client


def get():
    client = connect()
    for path in paths:
        check(client.get(path))


def pipeline():
    asyncio.run(covey_pipeline()) if LIBRARY == "covey" else kazoo_pipeline()


async def covey_pipeline():
    async def keep_getting():
        for path in paths:
            check(await client.get(path))

    async with covey.aio.connect(SERVERS) as client:
        await asyncio.gather(*(keep_getting() for _ in range(IN_FLIGHT)))


def kazoo_pipeline():
    client = connect()
    window = collections.deque(client.get_async(next(paths)) for _ in range(IN_FLIGHT))
    for path in paths:
        check(window.popleft().get())
        window.append(client.get_async(path))


def lock(client=None):
    client = client or connect()
    theirs = None if LIBRARY == "covey" else client.Lock(LOCK)
    while True:
        with theirs or client.lock(LOCK):
            work()


def contend():
    for client in [connect() for _ in range(CONTENDERS)]:
        threading.Thread(target=lock, args=[client]).start()


def report():
    while True:
        began, before = time.monotonic(), count
        time.sleep(int(INTERVAL_MS) / 1000)
        if count:
            print((count - before) / (time.monotonic() - began), flush=True)


def fail(failure):
    threading.__excepthook__(failure)
    os.abort()


threading.excepthook = fail
threading.Thread(target=report, daemon=True).start()
{"get": get, "pipeline": pipeline, "lock": lock, "contend": contend}[WORKLOAD]()
