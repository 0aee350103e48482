"""The protocol's edges as kazoo and ZooKeeper's Java client meet them."""

import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from kazoo.exceptions import BadArgumentsError, MarshallingError, UnimplementedError
from kazoo.protocol.serialization import Create, SetACL
from kazoo.retry import KazooRetry
from kazoo.security import OPEN_ACL_UNSAFE

from harness.compilers import javac
from harness.ensemble import QUICK_JVM, ZOOKEEPER_JARS
from harness.wire import Session

EPHEMERAL = 1


class UnknownRequest(Create):
    type = 999


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    """Sends one command to StockClient.java, and returns its answer."""
    classes = tmp_path_factory.mktemp("stock")
    path = f"{classes}:{ZOOKEEPER_JARS}/*"
    javac(classes, path, Path(__file__).with_name("StockClient.java"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["java", *QUICK_JVM, "-cp", path, "StockClient"], **pipes) as process:

        def ask(*words):
            print(*words, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield ask
        process.kill()


def session_with(path, address):
    """Returns the id and password of a session that owns the node and has no connection."""
    with Session(address) as session:
        session.create(path, flags=EPHEMERAL)
    return session.id, session.password


def resume(java, addresses, session, password):
    return java("resume", ",".join(addresses), session, password.hex())


def test_java_resumes_only_a_live_session_with_its_password(addresses, path, java):
    session, password = session_with(path, addresses[0])
    assert resume(java, addresses[1:2], session, bytes(16)) == "Expired"
    assert resume(java, addresses[1:2], session, password) == "SyncConnected"
    assert java("count-up", path, 1) == "1"
    assert java("owner", path) == str(session)
    java("close")
    assert resume(java, addresses[1:2], session, password) == "Expired"


def test_kazoo_resumes_only_a_live_session_with_its_password(addresses, path, deployment, caplog):
    session, password = session_with(path, addresses[0])

    def is_refused(password):
        caplog.clear()
        client = deployment.kazoo(addresses[1], client_id=(session, password))
        return client.client_id[0] != session and "Session has expired" in caplog.text

    assert is_refused(bytes(16))
    resumed = deployment.kazoo(addresses[1], client_id=(session, password))
    assert resumed.set(path, b"x").ephemeralOwner == resumed.client_id[0] == session
    resumed.stop()
    assert is_refused(password)


@contextmanager
def slow_server_first(servers):
    """Yields addresses. A handshake sent to the first reaches the leader when the block ends."""
    slow, quick = servers.followers()
    slow.process.send_signal(signal.SIGSTOP)
    yield [slow.address] + [quick.address] * 19  # A long list shortens each attempt.
    slow.process.send_signal(signal.SIGCONT)
    with Session(slow.address):
        pass


def test_java_writes_on_after_its_earlier_reconnect_arrives_late(covey_servers, path, java):
    session, password = session_with(path, covey_servers.leader().address)
    with slow_server_first(covey_servers) as addresses:
        resume(java, addresses, session, password)
        assert java("count-up", path, 10) == "10"
    assert java("count-up", path, 20) == "20"
    assert java("owner", path) == str(session)
    java("close")


def test_kazoo_writes_on_after_its_earlier_reconnect_arrives_late(covey_servers, path, deployment):
    def count_up(goal):
        client.sync(path)
        for version in range(client.exists(path).version, goal):
            multi = client.transaction()
            multi.check(path, version)
            multi.set_data(path, b"", version)
            assert multi.commit()[1].version == version + 1

    session = session_with(path, covey_servers.leader().address)
    with slow_server_first(covey_servers) as addresses:
        client = deployment.kazoo(*addresses, client_id=session, timeout=40, randomize_hosts=False)
        count_up(10)
    KazooRetry(max_tries=10, ignore_expire=False)(count_up, 20)
    stat = client.exists(path)
    assert (stat.version, stat.ephemeralOwner) == (20, session[0])


def test_java_gets_an_error_for_what_is_not_supported(addresses, path, java):
    resume(java, addresses[:1], 0, bytes(16))
    assert java("create-in-mode", path, 99) == "BADARGUMENTS"
    assert java("exists", path) == "false"
    assert java("create-by-opcode", path, 999) == "UNIMPLEMENTED"
    assert java("exists", path) == "false"
    java("close")


def test_kazoo_gets_an_error_for_what_is_not_supported(addresses, path, deployment):
    client = deployment.kazoo(addresses[0])
    session = client.client_id

    def send(request):
        result = client.handler.async_result()
        client._call(request, result)
        return result.get(timeout=30)

    multi = client.transaction()
    multi.create(path)
    multi.operations.append(SetACL(path, OPEN_ACL_UNSAFE, -1))
    for error, attempt in [
        (BadArgumentsError, lambda: send(Create(path, b"", OPEN_ACL_UNSAFE, 99))),
        (MarshallingError, multi.commit),
        (UnimplementedError, lambda: send(UnknownRequest(path, b"", OPEN_ACL_UNSAFE, 0))),
    ]:
        with pytest.raises(error):
            attempt()
        assert KazooRetry(max_tries=10)(client.exists, path) is None
    assert client.client_id == session


def test_java_reads_the_replies_to_add_watch_and_multi_read(addresses, path, java):
    resume(java, addresses[:1], 0, bytes(16))
    assert java("watch-and-create", path) == "NodeCreated"
    assert java("multi-read", path, f"{path}/missing", path) == "[7, NONODE, 7]"
    java("close")
