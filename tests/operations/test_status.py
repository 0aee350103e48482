"""`covey status`."""

import json
import signal

import pytest

from harness import wait_for

HEALTHY, DOWN, DEGRADED = 0, 6, 9


def status_once(cli, wanted, *arguments):
    """Repeats `covey status` until it exits with the wanted status, and returns its report."""

    def attempt():
        done = cli("status", "--json", *arguments, status=None)
        return done.returncode == wanted and json.loads(done.stdout)

    return wait_for(attempt)


def health_in(report):
    return {server["address"]: server["health"] for server in report["servers"]}


def test_the_address_of_any_server_finds_all_of_them(cli, ensemble):
    leader = ensemble.leader()
    for seed in ensemble.servers:
        report = status_once(cli, HEALTHY, "--servers", seed.address)
        assert report["health"] == "healthy"
        assert report["leader"] == ensemble.servers.index(leader) + 1
        assert [(row["id"], row["address"], row["role"]) for row in report["servers"]] == [
            (number, server.address, "leader" if server is leader else "follower")
            for number, server in enumerate(ensemble.servers, 1)
        ]
    wait_for(lambda: all(row["lag"] == 0 for row in cli.json("status")["servers"]))

    titles, *rows, _, verdict = cli.out("status").splitlines()
    assert titles.split() == ["ID", "ADDRESS", "ROLE", "ZXID", "LAG", "HEALTH"]
    assert [row.split()[-1] for row in rows] == ["healthy"] * 3
    assert verdict.endswith("3 of 3 voters are healthy, and a quorum is 2.")


@pytest.mark.alone  # The leader must answer within 200 ms.
def test_dead_and_frozen_servers_are_named(cli, ensemble):
    leader, (frozen, dead) = ensemble.leader(), ensemble.followers()
    status_once(cli, HEALTHY)

    frozen.process.send_signal(signal.SIGSTOP)
    table = cli.out("status", "--servers", leader.address, status=DEGRADED)
    assert "unreachable: no answer in 1000 ms" in table
    assert "degraded: " in table

    dead.kill()
    report = status_once(cli, DOWN, "--timeout", "200ms")
    assert (report["health"], report["leader"]) == ("down", None)
    assert health_in(report) == {
        leader.address: "no leader",
        frozen.address: "unreachable",
        dead.address: "unreachable",
    }

    ensemble.kill()
    table = cli.out("status", status=DOWN)
    assert table.count("connection refused") == 3
    assert table.endswith("down: no server answers.\n")


def test_a_new_ensemble_shows_whom_it_waits_for(cli, deployment):
    first, _ = (deployment.launch(number, *deployment.lines(1, 2, 3)) for number in (1, 2))

    def table():
        return cli.out("status", "--servers", first.address, status=DOWN)

    wait_for(lambda: "2 of 3 voters answer, and a new cluster needs all of them" in table())
    assert deployment.server(3).address in table()


def test_a_server_of_another_cluster_stands_out(cli, ensemble, deployment):
    single = deployment.standalone()
    (row,) = cli.json("status", "--servers", single.address)["servers"]
    assert (row["role"], row["health"]) == ("standalone", "healthy")

    report = cli.json("status", "-s", f"{ensemble.address},{single.address}", status=DEGRADED)
    assert list(health_in(report).values()) == ["healthy"] * 3 + ["other cluster"]
