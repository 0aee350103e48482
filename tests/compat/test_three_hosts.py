"""An ordinary zoo.cfg on three hosts, each of them a network namespace."""

import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from compat.deployment import log_of, wait_for_log
from harness import wait_for

ZOO_CFG = """\
tickTime=2000
initLimit=10
syncLimit=5
clientPort=2181
server.1=10.77.0.1:2888:3888
server.2=10.77.0.2:2888:3888
server.3=10.77.0.3:2888:3888
"""


class Host:
    """Its namespace lasts as long as a `cat` that waits in it."""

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


@pytest.fixture
def network():
    """The first is a switch, from which clients call."""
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


def test_it_asks_for_a_key_then_works_and_refuses_a_peer_without_it(site, network):
    def start(number, settings):
        server = site.server(number)
        server.kill()
        (server.directory / "zoo.cfg").write_text(f"dataDir={server.directory}/data\n{settings}")
        server.start([*network[number].enter, "covey", "server"])
        return server

    def follow_advice(directory):
        """Makes a key as the refusal says, and returns the line to add."""
        directory.mkdir()
        command, line = re.findall(
            r"^    (.+)", advice.replace("/etc/covey", str(directory)), re.MULTILINE
        )
        subprocess.run(command.split(), check=True, capture_output=True)
        return line

    assert start(1, ZOO_CFG).process.wait(timeout=10) == 1
    advice = log_of(site.server(1))

    keyed = ZOO_CFG + follow_advice(site.directory / "ours")
    first, _, _ = (start(number, keyed) for number in (1, 2, 3))
    clients = network[0]
    wait_for(lambda: clients.evaluate("Session('10.77.0.1:2181').create('/a', b'x')"))
    assert wait_for(lambda: clients.evaluate("Session('10.77.0.3:2181').get('/a')")) == "b'x'"

    start(3, ZOO_CFG + follow_advice(site.directory / "theirs"))
    wait_for_log(first, "TLS with the peer at 10.77.0.3 failed")
    assert wait_for(lambda: clients.evaluate("Session('10.77.0.2:2181').get('/a')")) == "b'x'"
    assert "not currently serving" in clients.evaluate("four_letter_word('10.77.0.3:2181', 'srvr')")
