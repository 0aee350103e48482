"""The launcher, its fixture and the `covey` command."""

import socket
import subprocess
import sys
import threading

import pytest
from python_support import TIMEOUT, eventually, in_thread, is_running, python_command

import covey


def test_the_majority_keeps_serving(covey_cluster):
    cluster = covey_cluster
    old = cluster.leader()
    with cluster.partition([old]):
        assert cluster.leader() != old
    with cluster.pause(old):
        cluster.client(cluster.leader()).create("/alive")
    cluster.kill(old)
    assert old.pid is None
    cluster.restart(old)
    with covey.connect(old.address) as client:
        assert client.exists("/alive")


def test_data_outlasts_the_death_of_every_server(tmp_path):
    with covey.LocalCluster(directory=tmp_path, settings={"electionTimeoutMs": 400}) as cluster:
        client = cluster.client()
        client.create("/kept", b"value")
        cluster.kill(*cluster.servers)
        cluster.restart(1, 2, 3)
        assert client.get("/kept").data == b"value"
        assert cluster.servers[0].log
    assert cluster.servers[0].data_directory.is_relative_to(tmp_path)
    assert cluster.servers[0].data_directory.is_dir()


def test_stopping_leaves_nothing_behind():
    with covey.LocalCluster(servers=1) as cluster:
        (server,) = cluster.servers
        pid, client = server.pid, cluster.client()
    assert not is_running(pid)
    assert not server.data_directory.exists()
    assert client.state is covey.State.CLOSED
    cluster.stop()
    with pytest.raises(covey.Closed):
        cluster.leader()


def test_dozens_of_clusters_start_at_once_while_ports_are_taken():
    finished = threading.Event()

    def take_ports():
        while not finished.wait(0.001):
            with socket.create_server(("127.0.0.1", 0)):
                pass

    def start_and_write():
        with covey.LocalCluster(servers=3, timeout=90) as cluster:
            return cluster.client(timeout=60).create("/a")

    thief = in_thread(take_ports)
    try:
        assert [one.result() for one in [in_thread(start_and_write) for _ in range(24)]] == [
            "/a"
        ] * 24
    finally:
        finished.set()
    thief.result(TIMEOUT)


def test_a_server_that_exits_at_start_up_is_reported_with_its_log(tmp_path):
    with covey.LocalCluster(directory=tmp_path) as cluster:
        cluster.client().create("/a")
    for file in cluster.servers[1].data_directory.iterdir():
        file.unlink()
        file.mkdir()
    with pytest.raises(covey.ServerFailed, match="server-2"):
        covey.LocalCluster(directory=tmp_path, timeout=None)


def test_servers_die_with_their_owner(tmp_path):
    script = """
        import sys, time, covey
        cluster = covey.LocalCluster(directory=sys.argv[1])
        print(*(server.pid for server in cluster.servers), flush=True)
        time.sleep(60)
    """
    with subprocess.Popen(python_command(script, tmp_path), stdout=subprocess.PIPE) as owner:
        pids = owner.stdout.readline().decode().split()
        running = [is_running(pid) for pid in pids]
        owner.kill()
    assert running == [True] * 3
    eventually(lambda: not any(map(is_running, pids)))


def test_servers_outlive_the_thread_that_launched_them():
    launched = []
    launcher = threading.Thread(target=lambda: launched.append(covey.LocalCluster()))
    launcher.start()
    launcher.join()
    with launched[0] as cluster:
        assert cluster.client().create("/a") == "/a"
        assert len(cluster.followers()) == 2


def test_the_command_is_the_native_program():
    output = subprocess.check_output([sys.executable, "-m", "covey", "--version"], text=True)
    assert covey.__version__ in output


def test_a_failed_test_shows_the_servers_logs(tmp_path):
    (tmp_path / "test_it.py").write_text("def test_it(covey_cluster):\n    assert False\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert "Covey server 3" in done.stdout
