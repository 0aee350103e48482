"""Injects faults in rounds. Each fault is a context manager that ends the fault on exit."""

import os
import re
import signal
import time
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from random import Random

import covey
from faults.soak.context import TICK_SECONDS, RunContext
from harness import wait_for
from harness.deployment import SUPER

# A leader is only replaced if its silence outlasts the election timeout of half a second.
FAULT_SECONDS = (0.1, 0.7, 0.7, 0.8, 1.0, 1.6)
CALM_SECONDS = (0, 0.1, 0.4, 0.8)
SECOND_FAULT_CHANCE = 0.3


class Nemesis:
    def __init__(self, cluster: covey.LocalCluster, context: RunContext, clients: list, seed: int):
        self._cluster, self._context, self._clients = cluster, context, clients
        self._random = Random(seed)
        self._admin = cluster.client(credentials=SUPER, call_timeout=1)
        self._down = set()
        self._leader = cluster.leader()
        self.survivor = cluster.servers[0]  # This server is never killed, so a leak shows in it.
        self._faults = {
            "kill the leader": lambda: self._kill(self._leader),
            "terminate the leader": lambda: self._kill(self._leader, how=signal.SIGTERM),
            "pause the leader": lambda: self._pause(self._leader),
            "isolate the leader": lambda: cluster.partition([self._leader]),
            "split the servers and clients": self._split,
            "kill any server": lambda: self._kill(self._any_server()),
            "pause any server": lambda: self._pause(self._any_server()),
            "kill three servers": lambda: self._kill(*cluster.servers),
            "cut off clients": lambda: self._partition(self._some_clients()),
            "change the voters": self._reconfigure,
        }
        self._unused_faults = []
        self._rounds = 0

    @property
    def has_used_every_fault(self) -> bool:
        return self._rounds >= len(self._faults)

    def round(self) -> None:
        self._unused_faults = self._unused_faults or self._random.sample(
            list(self._faults), len(self._faults)
        )
        names = [self._unused_faults.pop()]
        if self._random.random() < SECOND_FAULT_CHANCE:
            names.append(self._random.choice(list(self._faults)))
        self._leader = self._cluster.leader()
        with ExitStack() as undo:
            for name in names:
                self._context.start_burst(2 * TICK_SECONDS)
                time.sleep(self._random.uniform(1, 1.5) * TICK_SECONDS)
                undo.enter_context(self._faults[name]())
                self._context.counts[f"Fault: {name}"] += 1
            time.sleep(self._random.choice(FAULT_SECONDS))
        self._rounds += 1
        time.sleep(self._random.choice(CALM_SECONDS))

    def _any_server(self):
        return self._random.choice(self._cluster.servers)

    def _some_clients(self):
        return self._random.sample(self._clients, 3)

    def _partition(self, members):
        with suppress(covey.BadArguments):  # One of the clients is between sessions.
            return self._cluster.partition(members)
        return nullcontext()

    def _split(self):
        side = {self._leader, self._any_server()}
        return self._partition([*side, *self._some_clients()])

    def _running(self, server) -> bool:
        assert server.pid or server in self._down, f"{server} ended:\n{server.log[-3000:]}"
        return server not in self._down

    def _pause(self, server):
        return self._cluster.pause(server) if self._running(server) else nullcontext()

    @contextmanager
    def _kill(self, *servers, how=signal.SIGKILL):
        """Kills the servers, and restarts them on exit. `self.survivor` is paused instead."""
        victims = [each for each in servers if each is not self.survivor and self._running(each)]
        self._down.update(victims)
        for victim in victims:
            os.kill(victim.pid, how)
            self._cluster.resume(victim)
        with self._pause(self.survivor) if self.survivor in servers else nullcontext():
            yield
        for victim in victims:
            wait_for(lambda victim=victim: not victim.pid)
            self._cluster.restart(victim, wait=False)
            self._down.remove(victim)

    def _reconfigure(self):
        """Makes a random server the observer. During a fault, this may fail or time out."""
        observer = self._random.choice([self._leader, self._any_server()])
        with suppress(covey.CoveyError):
            config = self._admin.get("/zookeeper/config").data.decode()
            addresses = re.findall(r"^(server\.\d+=[^:]+:\d+:\d+)", config, re.MULTILINE)
            lines = [
                f"{peer}:{'observer' if server is observer else 'participant'};{server.address}"
                for peer, server in zip(addresses, self._cluster.servers, strict=True)
            ]
            self._admin.reconfigure(joining=lines)
            self._context.counts["Reconfigurations"] += 1
        return nullcontext()
