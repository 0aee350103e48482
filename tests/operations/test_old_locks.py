"""After a recovery or a restore, no lock is granted while an old holder may still use it."""

import time

import pytest

import covey
from harness import wait_for
from harness.members import restart

TIMEOUT = 3
SETTINGS = ["minSessionTimeout=1000", f"maxSessionTimeout={TIMEOUT * 1000}"]


def recover(cli, deployment, *options):
    for server in deployment.servers.values():
        server.kill()
    cli.recover(deployment.server(1), *options)
    deployment.server(2).wipe()
    deployment.server(3).wipe()


def restore(cli, deployment, *options):
    for server in deployment.servers.values():
        server.kill()
        server.wipe()
        cli("restore", deployment.directory / "backup", server.data, *options)


each_way = pytest.mark.parametrize("replace_history", [recover, restore])


def start_and_back_up(cli, deployment, *settings):
    """The backup is older than any lock, so it does not know the holders' sessions."""
    servers = deployment.ensemble(*settings)
    cli("create", "/kept", "-s", servers[0].address)
    cli("backup", deployment.directory / "backup", "-s", servers[0].address)
    return servers


@each_way
def test_locks_wait_for_the_deadline_of_a_holder_that_is_cut_off(
    cli, deployment, relays, replace_history
):
    servers = start_and_back_up(cli, deployment, *SETTINGS)
    relay = relays.open("holder", 1, servers[0].address)
    with covey.connect(relay, session_timeout=TIMEOUT, close_timeout=0.1) as holder:
        old = holder.lock("/lock")
        relays.close()
        replace_history(cli, deployment)
        started = time.monotonic()
        restart(*servers)
        wait_for(servers[1].mode)

        stock = deployment.kazoo(servers[1].address)
        with covey.connect(servers[1].address) as rival:
            rival.set("/kept", b"Other writes do not wait.")
            findings = cli.status(*servers)["findings"]
            if time.monotonic() - started < TIMEOUT:
                assert any("ephemeral nodes wait" in finding for finding in findings)
            stock_granted = stock.handler.async_result()
            stock.handler.spawn(
                lambda: stock.Lock("/stock").acquire() and stock_granted.set(time.monotonic())
            )
            with rival.lock("/lock", timeout=30) as new:
                assert time.monotonic() - started >= TIMEOUT
                with pytest.raises(covey.LockLost):
                    old.check()
                assert new.token > old.token
            assert stock_granted.get(timeout=30) - started >= TIMEOUT
    assert cli.status(*servers)["findings"] == []


@each_way
def test_locks_do_not_wait_if_the_operator_says_that_the_clients_are_gone(
    cli, deployment, replace_history
):
    servers = start_and_back_up(cli, deployment)
    deployment.kazoo(servers[0].address).Lock("/lock").acquire()
    replace_history(cli, deployment, "--clients-gone")
    restart(*servers)
    wait_for(servers[1].mode)
    with covey.connect(servers[1].address) as client, client.lock("/lock", timeout=10):
        assert deployment.kazoo(servers[1].address).Lock("/stock").acquire(timeout=10)


def test_a_restart_does_not_end_the_wait(cli, deployment):
    server = deployment.standalone()
    cli("create", "/kept", "-s", server.address)
    server.stop()
    assert "New ones wait maxSessionTimeout" in cli.recover(server)
    deployment.standalone().stop()
    deployment.standalone()
    cli.wait_for_finding(server, "ephemeral nodes wait")
    with covey.connect(server.address, close_timeout=0.1) as client, pytest.raises(covey.Timeout):
        client.lock("/lock", timeout=0.5)
