"""A driver that runs the recipes' commands through kazoo."""

import logging
import sys
from urllib.parse import unquote

from kazoo.client import KazooClient

logging.disable(logging.WARNING)
for line in sys.stdin:
    match [unquote(word) for word in line.split()]:
        case ["connect", address, timeout]:
            client = KazooClient(address, timeout=int(timeout) / 1000)
            client.start()
            print(client.client_id[0], flush=True)
        case [("lock" | "read-lock" | "write-lock" | "election") as kind, path, timeout]:
            lock = {
                "lock": client.Lock,
                "read-lock": client.ReadLock,
                "write-lock": client.WriteLock,
                "election": lambda path, client=client: client.Election(path).lock,
            }[kind](path)
            print("" if lock.acquire(timeout=int(timeout) / 1000) else "!timeout", flush=True)
        case ["unlock"]:
            client.retry(lock.release)
            print(flush=True)
        case ["enter", path, parties, _]:
            barrier = client.DoubleBarrier(path, int(parties))
            barrier.enter()
            print("" if barrier.participating else "!failed", flush=True)
        case ["leave"]:
            barrier.leave()
            print(flush=True)
