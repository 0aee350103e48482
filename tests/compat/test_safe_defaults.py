"""What servers with no security settings open, show and hand out."""

import subprocess

import pytest
from kazoo.exceptions import NoAuthError
from kazoo.security import make_digest_acl

import covey
from harness import ensemble
from harness.wire import Op, Session, SessionExpired, four_letter_word


def listening_hosts(pid):
    lines = subprocess.check_output(["ss", "-Hlntup"], text=True).splitlines()
    return {line.split()[4].rpartition(":")[0] for line in lines if f"pid={pid}," in line}


def assert_private(pid, directory):
    assert {"127.0.0.1"} <= listening_hosts(pid) <= {"127.0.0.1", "[::1]"}
    assert [path for path in (directory, *directory.rglob("*")) if is_shared(path)] == []


def is_shared(path):
    return path.name != "myid" and path.lstat().st_mode & 0o077  # The operator writes myid.


def test_servers_listen_on_loopback_and_keep_their_files_private(deployment):
    for server in deployment.ensemble():
        assert_private(server.process.pid, server.data)


def test_a_local_cluster_listens_on_loopback_and_keeps_its_files_private():
    with covey.LocalCluster(servers=3) as cluster:
        for server in cluster.servers:
            assert_private(server.pid, server.data_directory)


def test_the_open_status_word_shows_no_path(deployment):
    address = deployment.standalone().address
    with Session(address) as session:
        session.create("/marker", flags=1)
        session.call(Op.EXISTS, "/marker", True)
        words = ["srvr", "stat", "mntr", "cons", "dump", "wchs", "wchc", "wchp", "conf", "envi"]
        answers = {word: four_letter_word(address, word) for word in words}
    assert [word for word in words if "whitelist" not in answers[word]] == ["srvr"]
    assert "marker" not in answers["srvr"]


def test_rights_to_the_root_do_not_reach_the_members(deployment):
    address = deployment.ensemble("reconfigEnabled=true")[0].address
    ann = deployment.kazoo(address, auth_data=[("digest", "ann:pw")])
    anns = [make_digest_acl("ann", "pw", all=True)]
    ann.set_acls("/", anns)
    for client in ann, deployment.kazoo(address):
        with pytest.raises(NoAuthError):
            client.set_acls("/zookeeper/config", anns)
        with pytest.raises(NoAuthError):
            client.reconfig(None, "3", None)


def password_by_zookeepers_rule(session_id):
    """The first 16 bytes of a java.util.Random that is seeded with the id and a constant."""
    state, password = session_id ^ 0xB3415C00 ^ 0x5DEECE66D, b""
    for _ in range(4):
        state = (state * 0x5DEECE66D + 11) % 2**48
        password += (state >> 16).to_bytes(4, "little")
    return password


def test_a_password_cannot_be_computed_or_learned_from_another_cluster(
    covey_servers, zookeeper_servers, tmp_path
):
    with Session(zookeeper_servers.leader().address) as theirs:
        assert theirs.password == password_by_zookeepers_rule(theirs.id)

    with ensemble.Ensemble(covey_servers.command, tmp_path / "twin") as twin:
        addresses = [each.servers[0].address for each in (covey_servers, twin)]
        with Session(addresses[0]) as first, Session(addresses[1]) as second:
            assert first.id != second.id
            assert first.password != second.password
        for guess in first.password, password_by_zookeepers_rule(second.id):
            second.password = guess
            with pytest.raises(SessionExpired):
                Session(addresses[1], resume=second)
