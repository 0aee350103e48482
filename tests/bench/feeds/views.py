"""Measures what one change costs a client that has a view of a subtree."""

import subprocess
from itertools import count
from uuid import uuid4

import covey
from harness.usage import processor_seconds

SIZES = 100, 100_000
WARM_UP_CHANGES, TIMED_CHANGES = 8000, 4000


def seconds_per_change(address: str, viewer: list, size: int) -> float:
    """Returns the viewer's CPU time. It sees each new node before the next one is added."""
    root, numbers = f"/{uuid4()}", count(2)
    with covey.connect(address) as client:
        client.create(root)
        for _ in range(size // 100):
            with client.transaction() as fill:
                for _ in range(100):
                    fill.create(f"{root}/{next(numbers)}", bytes(100))
        with subprocess.Popen([*viewer, address, root], stdout=subprocess.PIPE) as viewing:

            def change(times: int) -> float:
                for _ in range(times):
                    client.create(f"{root}/{(number := next(numbers))}", bytes(100))
                    while int(viewing.stdout.readline()) < number:
                        pass
                return processor_seconds(viewing.pid)

            try:
                before = change(WARM_UP_CHANGES)
                return (change(TIMED_CHANGES) - before) / TIMED_CHANGES
            finally:
                viewing.kill()
