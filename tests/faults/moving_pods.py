"""Servers and a client whose names resolve late, and then to new addresses, as with Kubernetes.

It replaces files in /etc, so test_network.py runs it in namespaces of its own.
"""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import covey
from compat.deployment import Deployment, wait_for_log
from harness import wait_for

PODS = (1, 2, 3)
LOOKUP_SECONDS = 2  # Twice the election timeout.
ETC = {
    "hosts": "",
    "nsswitch.conf": "hosts: files dns\n",
    "resolv.conf": f"nameserver 127.0.0.1\noptions timeout:{LOOKUP_SECONDS} attempts:1\n",
}


def move_pods(site: Deployment) -> None:
    addresses = {}

    def publish():
        site.file("hosts", "".join(f"{ip} pod-{pod}.test\n" for pod, ip in addresses.items()))

    key = site.directory / "key"
    subprocess.run(["covey", "keygen", key], check=True, capture_output=True)
    settings = [f"quorum.keyFile={key}", "electionTimeoutMs=1000"]
    settings += [f"server.{pod}=pod-{pod}.test:2888:3888" for pod in PODS]
    servers = {pod: site.launch(pod, *settings) for pod in PODS}
    names = ",".join(servers[pod].address.replace("127.0.0.1", f"pod-{pod}.test") for pod in PODS)

    with ThreadPoolExecutor() as pool:
        connecting = pool.submit(covey.connect, names, timeout=40, session_timeout=40)
        for server in servers.values():
            wait_for_log(server, "does not resolve")
        addresses.update({pod: f"127.0.1.{pod}" for pod in PODS})
        publish()
    with connecting.result() as client:
        session = client.session_id
        for pod, server in servers.items():
            for each in servers.values():
                wait_for(each.mode)
            server.kill()
            del addresses[pod]
            publish()
            epoch = client.set("/", b"while one is gone").mzxid >> 32
            if pod == PODS[0]:
                leave_lookups_unanswered()
                assert client.set("/", b"").mzxid >> 32 == epoch, "a look-up stalled a server"
            addresses[pod] = f"127.0.2.{pod}"
            publish()
            site.launch(pod, *settings)
        wait_for(servers[PODS[-1]].mode)
        client.set("/", b"all have moved")
        assert client.session_id == session


def leave_lookups_unanswered() -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as name_server:
        name_server.bind(("127.0.0.1", 53))
        name_server.settimeout(30)
        name_server.recv(512)
        time.sleep(LOOKUP_SECONDS)  # This is the hang.


def main(directory: Path) -> None:
    assert os.getpid() == 1, "this needs namespaces of its own"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with closing(Deployment(directory)) as site:
        for name, content in ETC.items():
            subprocess.run(
                ["mount", "--bind", site.file(name, content), f"/etc/{name}"], check=True
            )
        move_pods(site)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
