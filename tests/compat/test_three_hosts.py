"""An ordinary zoo.cfg on three hosts, each of them a network namespace."""

import re
import subprocess

from harness import wait_for
from harness.deployment import log_of, wait_for_log

ZOO_CFG = """\
tickTime=2000
initLimit=10
syncLimit=5
clientPort=2181
server.1=10.77.0.1:2888:3888
server.2=10.77.0.2:2888:3888
server.3=10.77.0.3:2888:3888
"""


def test_it_asks_for_a_key_then_works_and_refuses_a_peer_without_it(deployment, network):
    def start(number, settings):
        server = deployment.server(number)
        server.kill()
        server.settings.write_text(f"dataDir={server.directory}/data\n{settings}")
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
    advice = log_of(deployment.server(1))

    keyed = ZOO_CFG + follow_advice(deployment.directory / "ours")
    first, _, _ = (start(number, keyed) for number in (1, 2, 3))
    clients = network[0]
    wait_for(lambda: clients.evaluate("Session('10.77.0.1:2181').create('/a', b'x')"))
    assert wait_for(lambda: clients.evaluate("Session('10.77.0.3:2181').get('/a')")) == "b'x'"

    start(3, ZOO_CFG + follow_advice(deployment.directory / "theirs"))
    wait_for_log(first, "TLS with the peer at 10.77.0.3 failed")
    assert wait_for(lambda: clients.evaluate("Session('10.77.0.2:2181').get('/a')")) == "b'x'"
    assert "not currently serving" in clients.evaluate("four_letter_word('10.77.0.3:2181', 'srvr')")
