"""The order in which a busy server takes TLS handshakes, and callers that do not finish theirs."""

import os
import signal
import socket
import ssl
import struct
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from harness import wait_for
from harness.certificates import RSA_KEY
from harness.members import restart
from harness.usage import descriptors
from harness.wire import Connection

HANDSHAKE_RECORD = b"\x16"
SO_TIMESTAMPNS = 35
CALLERS = 200


class Caller(Connection):
    """Takes a handshake one step at a time. In TLS 1.2, the server answers the last step too."""

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.maximum_version = ssl.TLSVersion.TLSv1_2

    def __init__(self, address):
        super().__init__(address)
        self.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self._received, self._unsent = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = self.context.wrap_bio(self._received, self._unsent)

    def send_step(self):
        while True:
            with suppress(ssl.SSLWantReadError):
                self._tls.do_handshake()
            if self._unsent.pending:
                return self.socket.sendall(self._unsent.read())
            self._received.write(self.socket.recv(65_536))

    def arrival(self):
        """Waits for the server's answer, and returns the kernel's time of its arrival."""
        data, ((_, _, stamp),), _, _ = self.socket.recvmsg(1, 64, socket.MSG_PEEK)
        assert data
        return struct.unpack("ll", stamp)


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
    yield
    server.process.send_signal(signal.SIGCONT)


@pytest.fixture
def server(deployment, authority):
    port = deployment.port()
    key_store = authority.issue("server", kind=RSA_KEY)
    started = deployment.standalone(
        f"secureClientPort={port}",
        f"ssl.keyStore.location={key_store}",
        "ssl.clientAuth=none",
        "maxClientCnxns=0",
    )
    started.secure_port = port
    return started


def test_a_last_step_passes_the_first_steps_that_arrived_before_it(server):
    with ExitStack() as cleanup:
        *others, begun = (
            cleanup.enter_context(Caller(server.secure_address)) for _ in range(CALLERS + 1)
        )
        begun.send_step()
        begun.arrival()
        server.mode()  # By now the server waits for the next step.
        with frozen(server):
            for caller in (*others, begun):
                caller.send_step()
        finished = begun.arrival()
        assert sum(caller.arrival() < finished for caller in others) < CALLERS / 2


def test_a_caller_that_has_hung_up_gets_no_signature(server):
    with Caller(server.secure_address) as gone, Caller(server.secure_address) as patient:
        with frozen(server):
            gone.send_step()
            gone.socket.shutdown(socket.SHUT_WR)
            patient.send_step()
        assert patient.socket.recv(1) == HANDSHAKE_RECORD
        assert not gone.input.read().startswith(HANDSHAKE_RECORD)


def test_clients_get_their_signatures_at_a_lower_priority_than_the_loop(server):
    with Caller(server.secure_address) as caller:
        caller.send_step()
        caller.arrival()
    pid = server.process.pid
    threads = [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]
    nice = {thread: os.getpriority(os.PRIO_PROCESS, thread) for thread in threads}
    assert nice[pid] == os.getpriority(os.PRIO_PROCESS, 0)
    assert max(nice.values()) == min(nice[pid] + 5, 19)


def test_a_server_stops_in_the_middle_of_handshakes(server):
    with ExitStack() as cleanup:
        callers = [cleanup.enter_context(Caller(server.secure_address)) for _ in range(CALLERS)]
        with frozen(server):
            for caller in callers:
                caller.send_step()
        callers[0].arrival()
        server.stop()


def test_callers_that_fall_silent_keep_no_peer_out(deployment):
    deployment.ensemble(deployment.key_setting(), "electionTimeoutMs=5000")
    leader = deployment.server(deployment.leader())
    follower = next(server for server in deployment.servers.values() if server is not leader)
    before = descriptors(leader.process.pid)
    with ExitStack() as cleanup:
        callers = [cleanup.enter_context(Connection(leader.quorum_address)) for _ in range(600)]
        for caller in callers[-CALLERS:]:
            caller.socket.sendall(HANDSHAKE_RECORD)
        assert callers[0].input.read() == b""
        assert descriptors(leader.process.pid) - before < 530
        restart(follower)
        wait_for(follower.mode)
