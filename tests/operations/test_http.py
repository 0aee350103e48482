"""The HTTP ports of real servers: where they open, whom they answer, and their limits."""

import re
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from kazoo.security import make_acl

import covey
from harness import wait_for
from harness.deployment import SUPER_DIGEST
from harness.ensemble import UNBUFFERED_LOG, free_ports
from harness.web import WebEnsemble, ask, metrics
from harness.wire import four_letter_word

SUPER = {"Authorization": "digest super:test"}


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with WebEnsemble(tmp_path_factory.mktemp("ensemble"), SUPER_DIGEST) as running:
        yield running


@pytest.fixture
def http(servers):
    return servers.http(servers.leader())


@pytest.fixture
def client(servers):
    with covey.connect(servers.leader().address) as connected:
        yield connected


@pytest.fixture
def standalone(cli, tmp_path):
    """Starts a server with these settings, and returns its log once it is answering."""

    def start(*settings):
        log, port = tmp_path / "log", free_ports(1)[0]
        lines = (f"dataDir={tmp_path}/data", f"clientPort={port}", *settings)
        with log.open("w") as file:
            cli.start("server", *(f"-D{line}" for line in lines), stderr=file, env=UNBUFFERED_LOG)
        wait_for(lambda: "Listening for clients" in log.read_text())
        assert four_letter_word(f"127.0.0.1:{port}", "srvr")
        return log.read_text()

    return start


def listening(log, callers):
    return re.findall(rf"Listening for {callers} on (\S+)\.$", log, re.MULTILINE)


def connect(address):
    host, port = address.split(":")
    return socket.create_connection((host, int(port)), timeout=15)


def exchange(address, request):
    with connect(address) as connection:
        connection.sendall(request)
        return connection.makefile("rb").read()


def take_port(number):
    try:
        return socket.create_server(("127.0.0.1", number))
    except OSError:
        pytest.skip(f"port {number} is in use here: run this through tests/harness/isolate")


def test_by_default_it_listens_on_loopback_alone(standalone):
    take_port(8080).close()
    log = standalone()
    assert "127.0.0.1:8080" in listening(log, "HTTP")
    assert set(listening(log, "HTTP")) <= {"127.0.0.1:8080", "[::1]:8080"}
    assert listening(log, "Prometheus") == []
    assert ask("127.0.0.1:8080", "/livez").text == "ok\n"


def test_a_taken_port_stops_a_server_only_if_it_was_asked_for(standalone, cli, tmp_path):
    with take_port(8080):
        for setting in ("admin.serverPort", "metricsProvider.httpPort"):
            options = (f"-DdataDir={tmp_path}/other", "-DclientPort=0", f"-D{setting}=8080")
            assert f"127.0.0.1:8080 (see {setting}" in cli.error("server", *options, status=1)
        assert "Going on without HTTP, because port 8080 is taken" in standalone()


def test_the_metrics_port_has_metrics_and_probes_and_nothing_else(standalone):
    log = standalone("admin.enableServer=false", "metricsProvider.httpPort=0")
    assert listening(log, "HTTP") == []
    address = listening(log, "Prometheus")[0]
    wait_for(lambda: ask(address, "/readyz").status == 200)
    assert metrics(address)["covey_is_leader"] == 1
    for target in ("/", "/api/node?path=/", "/commands/stat"):
        assert ask(address, target).status == 404


def test_the_address_and_the_commands_url_can_be_chosen(standalone):
    log = standalone("admin.serverAddress=127.0.0.2", "admin.serverPort=0", "admin.commandURL=/zk/")
    (address,) = listening(log, "HTTP")
    assert address.startswith("127.0.0.2:")
    assert ask(address, "/zk/conf").json["command"] == "configuration"
    assert ask(address, "/commands/conf").status == 404


def test_a_loopback_port_answers_only_loopback_host_names(http):
    for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:8080"):
        assert ask(http, "/", {"Host": host}).status == 200
    for host in ("example.com", "127.0.0.1.example.com", "localhost.example.com:8080"):
        assert ask(http, "/", {"Host": host}).status == 421


def test_neither_loopback_nor_a_header_gains_an_ip_acl(servers, http, deployment):
    kazoo = deployment.kazoo(servers.leader().address)
    claims = {"X-Forwarded-For": "10.0.0.7", "Forwarded": "for=10.0.0.7", "X-Real-IP": "10.0.0.7"}
    for number, network in enumerate(["127.0.0.1", "0.0.0.0/0", "10.0.0.7"]):
        path = kazoo.create(f"/ip-{number}", b"x" * 5000, acl=[make_acl("ip", network, all=True)])
        assert ask(http, f"/api/node?path={path}", claims | SUPER).status == 403
    assert kazoo.get("/ip-0")[0]
    assert "/ip-" not in ask(http, "/api/survey", claims).text
    assert "/ip-2" in ask(http, "/commands/outliers", SUPER).text


def test_a_login_lasts_for_its_own_request_alone(http, client):
    client.create("/held", ephemeral=True)
    with closing(HTTPConnection(http, timeout=10)) as connection:
        for headers, status in [
            (SUPER, 200),
            ({}, 401),
            ({"Authorization": "digest super:x"}, 403),
        ]:
            connection.request("GET", "/commands/dump", headers=headers)
            response = connection.getresponse()
            assert (response.status, b"/held" in response.read()) == (status, status == 200)


def test_commands_words_and_metrics_agree(servers, http, client):
    client.exists("/watched", watch=print)
    before = metrics(http)
    client.create("/counted", bytes(70_000))
    after = metrics(http)
    writes = 'covey_request_duration_seconds_count{kind="write"}'
    assert after[writes] == before[writes] + 1
    assert after["covey_largest_znode_bytes"] == 70_000
    assert after["covey_most_watchers"] == 1

    monitor = ask(http, "/commands/monitor").json
    lines = four_letter_word(servers.leader().address, "mntr").splitlines()
    words = dict(line.removeprefix("zk_").split("\t") for line in lines)
    assert monitor.keys() - words.keys() == {"command", "error"}
    for name in ("znode_count", "watch_count", "synced_followers", "approximate_data_size"):
        assert monitor[name] == int(words[name]) == after[name]
    leader = ask(servers.http(servers.followers()[0]), "/commands/leader").json
    assert (leader["is_leader"], leader["leader_id"]) == (False, servers.id_of(servers.leader()))


def test_a_large_tree_is_scanned_in_the_background(http, client):
    client.create("/wide")
    for batch in range(3):
        with client.transaction() as writes:
            for number in range(5000):
                writes.create(f"/wide/{batch}-{number}")
    wait_for(lambda: metrics(http)["covey_most_children"] == 15_000)
    assert metrics(http)["covey_highest_sequence_number"] == 15_000


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"GET /livez HTTP/1.0\r\n\r\n", 200),
        (b"\x16\x03\x01\x02\x00\x01\r\n\r\n", 400),
        (b"GET /" + b"a" * 100_000 + b" HTTP/1.1\r\n\r\n", 431),
        (b"DELETE /api/node?path=/ HTTP/1.1\r\nConnection: close\r\n\r\n", 405),
        (b"POST /commands/restore HTTP/1.1\r\nContent-Length: 9000000\r\n\r\n" + bytes(10**6), 501),
    ],
    ids=["no host", "TLS", "too large", "a write", "a body"],
)
def test_odd_requests_are_answered_and_then_disconnected(http, sent, status):
    assert int(exchange(http, sent).split()[1]) == status


def test_requests_may_be_pipelined_and_head_has_no_body(http):
    answers = exchange(http, b"HEAD /livez HTTP/1.1\r\n\r\nGET /readyz HTTP/1.0\r\n\r\n")
    assert answers.count(b" 200 OK\r\n") == 2
    assert answers.count(b"\r\n\r\nok\n") == 1


def test_idle_connections_are_limited_time_out_and_block_nobody(http):
    with ExitStack() as cleanup:
        idle = [cleanup.enter_context(connect(http)) for _ in range(70)]
        idle[-1].sendall(b"GET /livez HT")
        assert ask(http, "/livez").status == 200
        idle[0].settimeout(5)  # This is half of the server's idle timeout.
        assert idle[0].recv(1) == b""
        assert idle[-1].recv(1) == b""


def test_without_a_quorum_it_is_alive_but_not_ready(servers, http):
    for follower in servers.followers():
        follower.kill()
    wait_for(lambda: ask(http, "/readyz").status == 503)
    assert ask(http, "/livez").status == 200
    assert metrics(http)["covey_has_leader"] == 0
    assert ask(http, "/commands/monitor").json["error"] is None
    ruok = ask(http, "/commands/ruok")
    assert (ruok.status, "not currently serving" in ruok.json["error"]) == (200, True)
    servers.start()
    wait_for(lambda: ask(http, "/readyz").status == 200)


def test_a_local_cluster_opens_no_port_unless_asked():
    with covey.LocalCluster(servers=1) as cluster:
        assert listening(cluster.leader().log, "HTTP") == []
    with covey.LocalCluster(servers=2, settings={"admin.serverPort": 0}) as cluster:
        for server in cluster.servers:
            port = re.search(r"admin.serverPort=(\d+)", four_letter_word(server.address, "conf"))[1]
            assert ask(f"127.0.0.1:{port}", "/commands/conf").json["server_id"] == server.id
