"""Servers and a client whose names resolve late, and then to new addresses, as with Kubernetes.

It replaces files in /etc, so test_network.py runs it in namespaces of its own.
"""

import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import covey
from harness import wait_for
from harness.deployment import Deployment, wait_for_log
from harness.namespaces import private_deployment

PODS = (1, 2, 3)
LOOKUP_SECONDS = 2  # Twice the election timeout.
ETC = {
    "hosts": "",
    "nsswitch.conf": "hosts: files dns\n",
    "resolv.conf": f"nameserver 127.0.0.1\noptions timeout:{LOOKUP_SECONDS} attempts:1\n",
}


def move_pods(deployment: Deployment) -> None:
    addresses = {}

    def publish():
        deployment.file("hosts", "".join(f"{ip} pod-{pod}.test\n" for pod, ip in addresses.items()))

    settings = [deployment.key_setting(), "electionTimeoutMs=1000"]
    settings += [f"server.{pod}=pod-{pod}.test:2888:3888" for pod in PODS]
    servers = {pod: deployment.launch(pod, *settings) for pod in PODS}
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
            deployment.launch(pod, *settings)
        wait_for(servers[PODS[-1]].mode)
        client.set("/", b"all have moved")
        assert client.session_id == session


def leave_lookups_unanswered() -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as name_server:
        name_server.bind(("127.0.0.1", 53))
        name_server.settimeout(30)
        name_server.recv(512)
        time.sleep(LOOKUP_SECONDS)  # The look-up hangs for this long.


if __name__ == "__main__":
    with private_deployment(sys.argv[1], ETC) as private:
        move_pods(private)
