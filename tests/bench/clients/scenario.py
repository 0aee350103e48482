"""One kind of work for the programs, and the nodes that it needs."""

import json
import os
from dataclasses import dataclass

import covey

DIGEST = "bench:secret"
DEEP = "".join(f"/level-{level:02}-of-a-long-and-deep-path" for level in range(32))
# In these steps, each worker has its own client of all the servers.
CONTENDED_STEPS = ("contend", "queue", "counter", "partitions")


@dataclass(frozen=True)
class Scenario:
    title: str
    # get, pipeline, set, list, multi, churn, sessions, registry, lock, or one of CONTENDED_STEPS.
    step: str
    workers: int = 8  # Threads or tasks. They share a client, unless the step opens its own.
    nodes: int = 2000  # This is also the number of waiting jobs, or of partitions.
    value_bytes: int = 100
    multi_size: int = 1
    prefix: str = ""  # Every path begins with this.
    digest: bool = False
    tls: bool = False
    servers: int = 3
    watchers: int = 0  # Other sessions that list a registry at each event, or watch recursively.

    def populate(self, address: str, root: str) -> None:
        """Makes the nodes `root`/0 and so on."""
        acl = [covey.Acl.digest(*DIGEST.split(":")) if self.digest else covey.Acl.anyone()]
        batch = max(1, 200_000 // (self.value_bytes + len(root) + 200))
        with covey.connect(address) as client:
            client.create(root, parents=True)
            for first in range(0, self.nodes, batch):
                with client.transaction() as nodes:
                    for number in range(first, min(first + batch, self.nodes)):
                        nodes.create(f"{root}/{number}", self._value(root, number), acl=acl)

    def _value(self, root: str, number: int) -> bytes:
        if self.step != "registry":
            return os.urandom(self.value_bytes)
        name = root.rpartition("/")[2]
        record = {"name": name, "id": str(number), "address": "10.0.0.1", "port": 1024 + number}
        return json.dumps(record | {"serviceType": "PERMANENT"}).encode()
