"""Usage: count.py SERVERS TIMES locked|unlocked. Adds to /counter in a way that needs the lock."""

import sys
import time
from contextlib import nullcontext

import covey

if __name__ == "__main__":
    servers, times, mode = sys.argv[1:]
    with covey.connect(servers) as client:
        for _ in range(int(times)):
            with client.lock("/lock", timeout=60) if mode == "locked" else nullcontext():
                value = int(client.get("/counter").data)
                time.sleep(0.001)
                client.set("/counter", b"%d" % (value + 1))
