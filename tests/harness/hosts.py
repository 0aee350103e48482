"""Hosts on one private network, each of them a network namespace."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest


class Host:
    """A network namespace, which lasts as long as the `cat` process that waits in it."""

    def __init__(self, stack):
        command = ["unshare", "--net", "sh", "-c", "ip link set lo up && echo up && exec cat"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen(command, **pipes))
        if not holder.stdout.readline():
            pytest.skip("no network namespace can be made here")
        self.pid = holder.pid
        self.enter = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]

    def run(self, *command, check=False, **options):
        return subprocess.run(
            [*self.enter, *command], text=True, timeout=30, check=check, **options
        )

    def ip(self, *commands):
        self.run("ip", "-batch", "-", input="\n".join(commands), check=True)

    def evaluate(self, expression):
        program = f"from harness.wire import *; print({expression})"
        tests = Path(__file__).parents[1]
        return self.run(
            sys.executable, "-c", program, cwd=tests, capture_output=True
        ).stdout.strip()


@contextmanager
def private_network():
    """Yields a switch, from which clients call, and then the hosts 10.77.0.1 to 10.77.0.3."""
    with ExitStack() as stack:
        switch, *hosts = (Host(stack) for _ in range(4))
        switch.ip("link add lan up type bridge", "address add 10.77.0.254/24 dev lan")
        for number, host in enumerate(hosts, 1):
            switch.ip(
                f"link add to{number} type veth peer name eth0 netns {host.pid}",
                f"link set to{number} master lan up",
            )
            host.ip(f"address add 10.77.0.{number}/24 dev eth0", "link set eth0 up")
        yield [switch, *hosts]
