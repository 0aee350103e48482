"""`covey bench` runs each workload, counts correctly and detects wrong replies."""

import json
import subprocess

import pytest

from harness import wait_for
from harness.ensemble import free_ports
from harness.wire import Op, Session

WORKLOADS = [
    *("read", "write", "mixed", "create", "list", "multi", "churn", "sessions"),
    *("notify", "registry", "multi --watchers=3"),
]


def bench(address, *options):
    command = ["covey", "bench", "--json", "--servers", address, "--warm-up=0", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def children(session, path):
    session.call(Op.SYNC, path)
    return [f"{path.rstrip('/')}/{name}" for name in session.children(path) if name != "zookeeper"]


@pytest.mark.alone  # Some requests must end within 100 ms.
@pytest.mark.parametrize("kind", ["covey_servers", "zookeeper_servers"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_each_workload_runs_and_leaves_nothing(request, kind, workload):
    servers = request.getfixturevalue(kind)
    with Session(servers.leader().address) as session:
        before = children(session, "/")
        options = f"--workload={workload} --keys=50 --connections=4 --duration=0.1".split()
        output, errors = bench(servers.address, *options).communicate()
        assert errors == ""
        assert 0 < json.loads(output)["median_us"] <= json.loads(output)["p99_us"]
        assert sorted(children(session, "/")) == sorted(before)


@pytest.mark.alone  # Some requests must end within 100 ms.
def test_it_counts_the_writes_that_the_servers_applied(covey_servers):
    options = ["--workload=write", "--keys=5", "--value-bytes=300000", "--connections=2"]
    output, _ = bench(covey_servers.address, *options, "--duration=0.1", "--keep").communicate()
    with Session(covey_servers.leader().address) as session:
        [root] = children(session, "/")
        stats = [session.call(Op.EXISTS, node, False).stat() for node in children(session, root)]
    assert [stat.data_length for stat in stats] == [300_000] * 5
    assert sum(stat.version for stat in stats) == json.loads(output)["requests"]


def test_a_wrong_value_ends_the_run(covey_servers):
    run = bench(covey_servers.address, "--workload=read", "--keys=1", "--duration=30")
    with Session(covey_servers.leader().address) as session:
        [root] = wait_for(lambda: children(session, "/"))
        [node] = wait_for(lambda: children(session, root))
        session.set(node, bytes(100))
    assert f"wrong answer when asked to read {node}" in run.communicate()[1]
    assert run.returncode == 1


@pytest.mark.alone  # Some requests must end within 100 ms.
def test_with_a_login_its_nodes_are_private(covey_servers, tmp_path):
    (tmp_path / "login").write_text("ann:secret\r\n")
    options = [f"--digest-file={tmp_path}/login", "--keys=1", "--duration=0.1", "--keep"]
    assert bench(covey_servers.address, *options).communicate()[1] == ""
    with Session(covey_servers.leader().address) as session:
        [root] = children(session, "/")
        session.send(Op.GET_DATA, f"{root}/0000000000", False)
        assert session.read_reply().error == -102  # NoAuth


@pytest.mark.parametrize("options", ["--workload=read --watchers=1", "--watchers=31"])
def test_watchers_that_it_cannot_have_are_refused(options):
    run = bench("127.0.0.1:1", *options.split())
    assert "--watchers" in run.communicate()[1]
    assert run.returncode == 2


def test_an_unreachable_server_is_named():
    address = f"127.0.0.1:{free_ports(1)[0]}"
    assert f'"{address}": Connection refused' in bench(address).communicate()[1]
