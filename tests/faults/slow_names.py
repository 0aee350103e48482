"""Scenarios with a name server that misbehaves.

They replace files in /etc, so test_slow_names.py runs them in namespaces of their own.
"""

import subprocess
import sys

import pytest

import covey
from faults.name_server import ANSWER, FAILURE, NO_SUCH_NAME, NameServer
from harness import wait_for
from harness.deployment import Deployment, wait_for_log
from harness.ensemble import Server
from harness.namespaces import private_deployment

ETC = {
    "hosts": "",
    "nsswitch.conf": "hosts: files dns\n",
    # A look-up that is not answered lasts for 150 s, which is longer than any test may.
    "resolv.conf": "nameserver 127.0.0.1\nsearch .\noptions timeout:30 attempts:5\n",
}


def named(server: Server, name: str = "db") -> str:
    return server.address.replace("127.0.0.1", f"{name}.test")


def members(deployment: Deployment) -> list[str]:
    lines = (f"server.{n}=member-{n}.test:{2880 + n}:3888" for n in (1, 2, 3))
    return [deployment.key_setting(), *lines]


def attempts_share_a_lookup(deployment: Deployment, dns: NameServer) -> None:
    dns.delay = 3  # An attempt lasts for a quarter of the session timeout.
    with covey.connect(named(deployment.standalone()), session_timeout=4, timeout=20) as client:
        assert client.exists("/")
    # The attempt that connects may have begun a second look-up.
    assert dns.lookups["db"] <= 2


def a_session_outlives_dns(deployment: Deployment, dns: NameServer) -> None:
    """The client moves even to a server that it has never dialled."""
    servers = deployment.ensemble()
    names = ",".join(named(server, f"db{index}") for index, server in enumerate(servers))
    with covey.connect(names, shuffle_servers=False) as client, client.lock("/lock") as hold:
        wait_for(lambda: len(dns.lookups) == len(servers))
        for index, code in enumerate((FAILURE, None)):
            dns.code = code
            servers[index].kill()
            client.set("/", b"", fence=hold)
            wait_for(deployment.launch(index + 1, *deployment.lines(1, 2, 3)).mode)
        hold.check()


def a_name_that_is_gone_is_forgotten(deployment: Deployment, dns: NameServer) -> None:
    server = deployment.standalone()
    with covey.connect(named(server), call_timeout=0.5) as client:

        def failure() -> str:
            with pytest.raises(covey.CoveyError) as raised:
                client.get("/")
            return str(raised.value)

        dns.code = FAILURE
        server.kill()
        wait_for(lambda: "connection refused at its last known address (the DNS" in failure())
        dns.code = NO_SUCH_NAME
        wait_for(lambda: failure().endswith("failed: name or service not known"))
        dns.code = FAILURE
        deployment.standalone()
        wait_for(lambda: failure().endswith("failed: temporary failure in name resolution"))
        dns.code = ANSWER
        wait_for(lambda: client.state is covey.State.CONNECTED)


def errors_name_dns(deployment: Deployment, dns: NameServer) -> None:
    address = named(deployment.standalone())
    dns.code = None
    # The first client gives up during an attempt, and the second after several attempts.
    for session_timeout in (20, 1):
        with pytest.raises(covey.Unavailable, match="DNS look-up of its name has had no answer"):
            covey.connect(address, timeout=1.2, session_timeout=session_timeout)
    for command in (["ls", "/"], ["status"]):
        arguments = ["covey", *command, "-s", address, "--timeout", "1s"]
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=20, check=False)
        assert "DNS look-up" in done.stdout + done.stderr


def nothing_waits_for_a_lookup(deployment: Deployment, dns: NameServer) -> None:
    settings = members(deployment)
    standalone = deployment.launch(2)
    wait_for(standalone.mode)
    with covey.connect(named(standalone)) as client:
        dns.code = None
        standalone.kill()
        wait_for(lambda: dns.lookups["db"] > 1)
    assert client.state is covey.State.CLOSED

    # The first stop comes as the server starts, and the second while it dials its peers.
    for name in ("member-1", "member-3"):
        dns.lookups.clear()
        server = deployment.launch(1, *settings)
        wait_for(lambda: dns.lookups[name])  # noqa: B023
        assert server.process
        server.process.terminate()
        assert server.process.wait(timeout=20) == 0
    wait_for_log(server, "because the DNS look-up of its name has had no answer")


def an_ensemble_forms(deployment: Deployment, dns: NameServer) -> None:
    dns.delay = 3
    settings = [*members(deployment), "electionTimeoutMs=500"]  # A dial lasts for four of these.
    servers = [deployment.launch(number, *settings) for number in (1, 2, 3)]
    for server in servers:
        wait_for(server.mode, timeout=40)
    status = ["covey", "status", "-s", named(servers[0])]
    subprocess.run(status, capture_output=True, timeout=40, check=True)


if __name__ == "__main__":
    with private_deployment(sys.argv[1], ETC) as private:
        globals()[sys.argv[2]](private, NameServer())
