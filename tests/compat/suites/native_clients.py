"""ZooKeeper's C client and go-zookeeper, each through the death of a leader.

`make compat` builds the programs beside this file, and puts them on the path.
"""

import subprocess

import pytest


@pytest.mark.parametrize("program", ["c_client", "go_client"])
def test_client(deployment, program):
    servers = deployment.ensemble("4lw.commands.whitelist=*")
    addresses = ",".join(server.address for server in servers)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, addresses], **pipes) as client:
        # The client prints the address of its server. That server and the leader are then killed.
        address = client.stdout.readline().strip()
        own = next(server for server in servers if server.address == address)
        leader = deployment.server(deployment.leader())
        own.kill()
        leader.kill()
        leader.start(["covey", "server"])
        assert client.communicate("\n", timeout=60)[0] == "done\n"
    assert client.returncode == 0
