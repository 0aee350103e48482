"""This release reads all of the data directories and the backup that release 0.1.0 wrote."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from golden.sessions import SUPER_SETTING, ExtendedSession, read_nodes
from harness.ensemble import Ensemble, covey
from harness.wire import OPEN_ACL, Op, Session

GOLDEN = Path(__file__).resolve().parents[1] / "golden" / "0.1.0"
SETTINGS = {
    "standalone": [SUPER_SETTING],
    "member": [SUPER_SETTING, "-DreconfigEnabled=true", "-DstandaloneEnabled=false"],
}
SUMMARIES = {
    "standalone": {"cluster": "2021a50a1009731f", "current_epoch": 2, "zxid": "0x200000015"},
    "member": {"cluster": "d7a2e039f22babf7", "current_epoch": 3, "zxid": "0x300000016"},
}
CONFIG = "/zookeeper/config"


def answers(name):
    """Returns what the server of release 0.1.0 told its clients."""
    return json.loads((GOLDEN / f"{name}.json").read_text())


def without_config(nodes):
    """The list of members follows zoo.cfg, whose ports differ in each run."""
    return {path: node for path, node in nodes.items() if path != CONFIG}


@pytest.fixture(params=["standalone", "member"])
def kind(request):
    return request.param


@pytest.fixture
def alone(kind, tmp_path):
    """One server that has not been started."""
    return Ensemble(covey(*SETTINGS[kind]), tmp_path, size=1)


@pytest.fixture
def data(kind, alone):
    """That server's data directory, which is a copy of the golden one."""
    directory = alone.servers[0].data
    shutil.copytree(GOLDEN / kind, directory, dirs_exist_ok=True).chmod(0o700)
    return directory


def test_inspect_finds_the_directory_sound(cli, kind, data):
    report = cli.json("inspect", data)
    expected = SUMMARIES[kind] | {"kind": kind, "problems": [], "nodes": 18, "sessions": 2}
    expected |= {"ephemerals": 2, "containers": 2, "ttl_nodes": 2}
    assert {key: report[key] for key in expected} == expected


def test_inspect_lists_every_node(cli, kind, data):
    tree = {node["path"]: node for node in cli.json_lines("inspect", data, "--tree", "--data")}
    nodes = answers(kind)["nodes"]
    assert tree.keys() == nodes.keys()
    for path, node in nodes.items():
        for field in ("czxid", "mzxid", "pzxid"):
            assert tree[path][field] == hex(node[field]), (path, field)
        for field in ("ctime", "mtime", "version", "cversion", "aversion", "data_length"):
            assert tree[path][field] == node[field], (path, field)

    # The snapshot holds the first branch, and only the log holds the second.
    for root, session in zip(("/early", "/late"), answers(kind)["sessions"], strict=True):
        assert (tree[root]["data"], tree[root]["version"]) == ("third", 2)
        assert tree[f"{root}/null"]["data"] is None
        assert tree[f"{root}/null"]["acl"] == "world:anyone:r,ip:10.0.0.0/8:wa"
        assert tree[f"{root}/private"]["acl"] == "digest:ann:x:cdrwa"
        assert tree[f"{root}/item-0000000001"]["data_base64"] == "AP8="
        assert tree[f"{root}/container"]["kind"] == "container"
        assert tree[f"{root}/ttl"]["ttl_ms"] == 2**40 - 1
        assert tree[f"{root}/ephemeral"]["owner"] == hex(session["id"])


def test_inspect_lists_every_transaction(cli, kind, data):
    log = cli.json_lines("inspect", data, "--log")
    assert (log[0]["zxid"], log[-1]["zxid"]) == ("0x100000001", SUMMARIES[kind]["zxid"])
    causes = Counter(transaction["cause"] for transaction in log)
    by_leader = {"standalone": 2, "member": 8}[kind]
    assert causes == {
        "connect": {"standalone": 6, "member": 5}[kind],
        "refusal": 2,
        "write": {"standalone": 28, "member": 27}[kind],
        "multi": 4,
        "leader": by_leader,
    }
    changes = [change for transaction in log for change in transaction["changes"]]
    types = Counter(change["type"] for change in changes)
    expected = {"create": 18, "set": 4, "set_acl": 2, "delete": 2, "check": 2, "failure": 4}
    assert {name: types[name] for name in expected} == expected
    assert types["end_session"] == causes["connect"] - 2
    failures = [(change["error"], change.get("index")) for change in changes if "error" in change]
    assert failures == [(-101, None), (-103, 1)] * 2
    voters = [change["lines"].count("participant") for change in changes if "lines" in change]
    assert voters == {"standalone": [], "member": [3, 2, 1]}[kind]


def test_a_server_serves_every_node_as_it_was(kind, data, alone):
    expected = without_config(answers(kind)["nodes"])
    for _ in range(2):  # The second start also reads what the first one wrote.
        with alone:
            assert without_config(read_nodes(alone.address)) == expected


def test_sessions_resume_and_repeated_writes_get_their_first_answers(kind, data, alone):
    with alone:
        for recorded in answers(kind)["sessions"]:
            password = bytes.fromhex(recorded["password"])
            with ExtendedSession(alone.address, recorded["id"], password) as session:
                assert (session.id, session.timeout_ms) == (recorded["id"], 40_000)
                assert [outcome["error"] for outcome in recorded["outcomes"]] == [0, -101, 0, 0]
                for serial, outcome in enumerate(recorded["outcomes"], 1):
                    reply = session.write(serial, outcome["op"])
                    assert (reply.error, reply.body.hex()) == (outcome["error"], outcome["body"])


def test_the_backup_is_restored(cli, tmp_path):
    report = cli.json("restore", "--check", GOLDEN / "backup")
    assert (report["zxid"], report["cluster"]) == ("0x100000015", "2021a50a1009731f")
    assert (report["nodes"], report["dropped_sessions"]) == (10, 1)

    alone = Ensemble(covey(SUPER_SETTING), tmp_path, size=1)
    cli("restore", GOLDEN / "backup", alone.servers[0].data)
    expected = without_config(answers("backup")["nodes"])
    del expected["/early/ephemeral"]
    with alone:
        restored = without_config(read_nodes(alone.address))
        with Session(alone.address) as session:
            created = session.call(Op.CREATE, "/early/item-", b"", OPEN_ACL, 2)
    assert created.buffer() == b"/early/item-0000000008"
    # The restore has dropped the ephemeral node, which changes its parent.
    parent = expected["/early"]
    parent |= {"num_children": 5, "cversion": parent["cversion"] + 1}
    assert restored["/early"]["pzxid"] >= parent["pzxid"]
    parent["pzxid"] = restored["/early"]["pzxid"]
    assert restored == expected
