"""Loads that come from thousands of connections."""

import os
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import repeat

from harness import wait_for
from harness.certificates import CertificateAuthority
from harness.ensemble import free_ports
from harness.usage import metric, resident_mib
from harness.wire import END_OF_MULTI, Long, Op, Session, encode
from stalls.traffic import (
    EPHEMERAL,
    NAME,
    REPLY_HEADER_BYTES,
    STAT_BYTES,
    TIMEOUT_SECONDS,
    create,
    create_path,
    exchange,
    fill,
    multi,
)
from stalls.trial import Trial

MAX_WATCHES = 10_000_000
RECURSIVE = 1
IDLE_SERVER_MIB = 60

ANY_SERVER = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
ANY_SERVER.check_hostname, ANY_SERVER.verify_mode = False, ssl.CERT_NONE


class TlsSession(Session):
    def dial(self, endpoint, timeout):
        return ANY_SERVER.wrap_socket(super().dial(endpoint, timeout))


class EthernetSession(Session):
    """With loopback's large segments, the kernel would take a megabyte from the server at once."""

    def dial(self, endpoint, timeout):
        connection = socket.socket()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1460)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**14)
        connection.settimeout(timeout)
        connection.connect(endpoint)
        return connection


def event_fanout(trial: Trial) -> None:
    owner, deletions, path = trial.session(trial.start()), 10_000, f"/owners/tenant-{NAME}"
    create_path(owner, "/owners")
    fill(owner, create(path, flags=EPHEMERAL), deletions)
    watchers = trial.sessions(trial.ensemble.servers, trial.size(1500))
    add_watch = encode(encode(1, Op.ADD_WATCH, "/owners", RECURSIVE))
    exchange(watchers, repeat(add_watch), REPLY_HEADER_BYTES + 4)
    event_bytes = REPLY_HEADER_BYTES + len(encode(0, 0, path))
    with trial.step(f"{deletions:,} deletions reach {len(watchers):,} recursive watchers"):
        owner.send(Op.CLOSE_SESSION)
        exchange(watchers, repeat(b""), deletions * event_bytes)


def event_flood(trial: Trial) -> None:
    """The events would take twice maxBufferedBytes, and come faster than they can be sent."""
    writer, path = trial.session(trial.start(f"maxBufferedBytes={2**25}")), "/busy"
    writer.create(path)
    watchers = trial.sessions(trial.ensemble.followers()[:1], trial.size(150))
    add_watch = encode(encode(1, Op.ADD_WATCH, "/", RECURSIVE))
    exchange(watchers, repeat(add_watch), REPLY_HEADER_BYTES + 4)
    multis, each = 350, 1000
    frame = encode(multi([encode(Op.SET_DATA, False, -1, path, b"", -1)] * each))
    result_bytes = len(encode(Op.SET_DATA, False, 0)) + STAT_BYTES
    reply_bytes = REPLY_HEADER_BYTES + each * result_bytes + len(encode(END_OF_MULTI))
    event_bytes = REPLY_HEADER_BYTES + len(encode(0, 0, path))
    title = f"{multis * each:,} changes reach {len(watchers):,} watchers on a follower"
    with trial.step(title), ThreadPoolExecutor(1) as pool:
        writes = pool.submit(exchange, [writer], [frame * multis], multis * reply_bytes)
        exchange(watchers, repeat(b""), multis * each * event_bytes)
        writes.result()


def moving_watches(trial: Trial) -> None:
    """A follower dies, and its clients restore their watches on the other servers."""
    leader, each = trial.start(), 5000
    victim, other = trial.ensemble.followers()
    survivors, writer = (leader, other), trial.session(leader)
    create_path(writer, "/services")
    names = fill(writer, create(f"/services/{NAME}"), each)
    paths = [b"/services/" + name for name in names]
    writer.call(Op.SYNC, "/")
    parts = paths[: each // 2], paths[each // 2 :]  # The Java client sends 128 KB at a time.
    frames = encode(
        *(encode(-8, Op.SET_WATCHES, Long(writer.last_zxid), part, [], []) for part in parts)
    )
    clients = trial.sessions([victim], trial.size(2000, 2 * MAX_WATCHES // each))

    def watch_count() -> int:
        return sum(metric(server.address, "watch_count") for server in survivors)

    def move(number: int) -> Session:
        return Session(survivors[number % 2].address, resume=clients[number])

    victim.kill()
    with trial.step(f"{len(clients):,} clients move, each with {each:,} watches"):
        with ThreadPoolExecutor(16) as pool:
            moved = [trial.enter_context(s) for s in pool.map(move, range(len(clients)))]
        exchange(moved, repeat(frames), len(parts) * REPLY_HEADER_BYTES)
        assert watch_count() == each * len(clients)
    with trial.step("They all disconnect"):
        for session in moved:
            session.close()
        wait_for(lambda: watch_count() == 0, TIMEOUT_SECONDS, every=0.1)
        time.sleep(2)  # The server may still be freeing the watches.


def slow_readers(trial: Trial) -> None:
    trial.start()
    follower, value = trial.ensemble.followers()[0], os.urandom(1_000_000)
    trial.session(follower).create("/config", value)
    readers = trial.sessions([follower], trial.size(1000), EthernetSession)
    request = encode(encode(1, Op.GET_DATA, "/config", False))
    reply_bytes = REPLY_HEADER_BYTES + len(encode(value)) + STAT_BYTES
    with trial.step(f"{len(readers):,} clients each read 1 MB at 100 KB/s"):
        exchange(readers, repeat(request), reply_bytes, bytes_per_second=100_000)
        for reader in readers:  # A server's close would hide behind the bytes in the kernel.
            reader.ping()


def tls_storm(trial: Trial) -> None:
    server, [port] = trial.ensemble.servers[0], free_ports(1)
    key_store = CertificateAuthority(trial.directory / "authority").issue(
        "server", kind=["-newkey", "rsa:4096"]
    )
    trial.configure(
        server,
        f"secureClientPort={port}",
        "secureClientPortAddress=127.0.0.1",
        f"ssl.keyStore.location={key_store}",
        "ssl.clientAuth=none",
    )
    trial.start()
    count = trial.size(2000)

    def connect() -> Session | None:
        with suppress(OSError):
            return TlsSession(f"127.0.0.1:{port}")
        return None

    with trial.step(f"{count:,} TLS clients connect at once"), ThreadPoolExecutor(count) as pool:
        keep_trying = partial(wait_for, connect, TIMEOUT_SECONDS)
        for job in [pool.submit(keep_trying) for _ in range(count)]:
            trial.enter_context(job.result())


def idle_buffers(trial: Trial) -> None:
    trial.start()
    follower, children = trial.ensemble.followers()[0], 5000
    clients = trial.sessions([follower], trial.size(4000))
    create_path(clients[0], "/service")
    fill(clients[0], create(f"/service/node{NAME}"), children)
    most_mib = IDLE_SERVER_MIB * max(1, trial.scale)
    with trial.step(f"{len(clients):,} connections idle after a reply of 200 KB"):
        for client in clients:
            assert client.call(Op.GET_CHILDREN, "/service", False).integer() == children
        with suppress(TimeoutError):
            wait_for(lambda: resident_mib(follower.process.pid) <= most_mib, timeout=10)
        kept_mib = resident_mib(follower.process.pid)
        assert kept_mib <= most_mib, f"the server keeps {kept_mib:.0f} MiB"


LOADS = event_fanout, event_flood, moving_watches, slow_readers, tls_storm, idle_buffers
