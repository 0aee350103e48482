"""Servers whose names and addresses are wrong in ways that are common on real hosts.

It adds addresses and replaces files in /etc, so test_peer_addresses.py runs it in namespaces.
"""

import socket
import subprocess
import sys
from pathlib import Path

from harness import wait_for
from harness.deployment import Deployment, log_of, wait_for_log
from harness.namespaces import private_deployment
from harness.wire import Session

ADDRESSES = {number: f"10.78.0.{number}" for number in (1, 2, 3)}
ETC = {"nsswitch.conf": "hosts: files\n"}
LOOPBACK_WARNING = "resolves here to the loopback address 127.0.1.1"


def publish(deployment: Deployment, reader: int, addresses: dict[int, str]) -> Path:
    """Writes the /etc/hosts that one server sees."""
    lines = (f"{address} member-{number}.test\n" for number, address in addresses.items())
    return deployment.file(f"hosts-{reader}", "".join(lines))


def launch(deployment: Deployment, number: int, addresses: dict[int, str]):
    settings = [deployment.key_setting()]
    settings += [f"server.{each}=member-{each}.test:{2880 + each}:3888" for each in ADDRESSES]
    mount = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"']
    command = [*mount, publish(deployment, number, addresses), "covey", "server"]
    return deployment.launch(number, *settings, command=command)


def own_name_on_loopback(deployment: Deployment) -> None:
    servers = {n: launch(deployment, n, ADDRESSES | {n: "127.0.1.1"}) for n in ADDRESSES}
    for number, server in servers.items():
        wait_for_log(server, f"its own name member-{number}.test {LOOPBACK_WARNING}")
        assert server.mode() is None
    for number in servers:
        publish(deployment, number, ADDRESSES)
    for number, server in servers.items():
        wait_for(server.mode)
        wait_for_log(server, f"Listening for peers on {ADDRESSES[number]}:")
        public = server.address.replace("127.0.0.1", ADDRESSES[number])
        wait_for_log(server, f"Listening for clients on {public}.")
        with Session(public) as session:
            session.create(f"/{number}")
        assert log_of(server).count(LOOPBACK_WARNING) == 1


def all_on_loopback(deployment: Deployment) -> None:
    """A cluster on loopback gets no warning. A taken port on a later address ends no server."""
    servers = [launch(deployment, n, dict.fromkeys(ADDRESSES, "127.0.1.1")) for n in ADDRESSES]
    for server in servers:
        wait_for(server.mode)
    with socket.create_server((ADDRESSES[1], 2881)):
        publish(deployment, 1, dict.fromkeys(ADDRESSES, "127.0.1.1") | {1: ADDRESSES[1]})
        wait_for_log(servers[0], "Address already in use")
    wait_for_log(servers[0], f"Listening for peers on {ADDRESSES[1]}:2881.")
    assert servers[0].mode()
    assert not any(LOOPBACK_WARNING in log_of(server) for server in servers)


def unreachable_names(deployment: Deployment) -> None:
    server = launch(deployment, 1, {1: ADDRESSES[1], 2: ADDRESSES[2]})
    wait_for_log(server, "server 2 at member-2.test:2882 (10.78.0.2): Connection refused.")
    wait_for_log(server, "server 3 at member-3.test:2883: the name does not resolve.")


if __name__ == "__main__":
    with private_deployment(sys.argv[1], ETC) as private:
        for each in ADDRESSES.values():
            subprocess.run(["ip", "address", "add", f"{each}/32", "dev", "lo"], check=True)
        globals()[sys.argv[2]](private)
