"""The lock commands, through kazoo."""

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
        case ["lock", path, timeout]:
            lock = client.Lock(path)
            print("" if lock.acquire(timeout=int(timeout) / 1000) else "!timeout", flush=True)
        case ["unlock"]:
            client.retry(lock.release)
            print(flush=True)
