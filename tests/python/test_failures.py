"""Holds while servers die and networks split."""

import signal
import subprocess
import threading

import pytest
from python_support import TIMEOUT, eventually, in_thread, python_command

import covey


@pytest.mark.parametrize("role", ["leader", "follower"])
def test_a_hold_survives_the_leaders_death(covey_cluster, role):
    cluster = covey_cluster
    server = cluster.leader() if role == "leader" else cluster.followers()[0]
    client = cluster.client(server)
    assert client.server == server.address
    session = client.session_id

    settings = client.config("/config/mail", default={"batch": 10})
    settings.set({"batch": 50})
    with client.registry.register("mail", address="127.0.0.1", port=8080):
        with client.lock("/locks/digest", timeout=5) as hold:
            cluster.kill(cluster.leader())
            client.set("/config/mail", b'{"batch": 99}', fence=hold)
            assert [peer.port for peer in client.registry.watch("mail").value] == [8080]
        eventually(lambda: settings.value == {"batch": 99})
    assert client.session_id == session


def test_a_holder_that_is_cut_off_hears_before_a_rival_wins(covey_cluster):
    holder, rival = covey_cluster.client(session_timeout=2), covey_cluster.client()
    hold = holder.lock("/job")
    view = holder.config("/config", default=1)

    stuck = threading.Event()  # The loss must not wait for this callback.
    holder.exists("/trigger", watch=lambda event: stuck.wait(TIMEOUT))
    holder.create("/trigger")

    def win():
        return rival.lock("/job", timeout=TIMEOUT).token, hold.lost.is_set()

    with covey_cluster.partition([holder]):
        winning = in_thread(win)
        assert hold.lost.wait(TIMEOUT)
        assert not winning.done()
        token, holder_knew = winning.result(TIMEOUT)
        assert holder_knew
        assert token > hold.token
        assert (view.value, view.stale) == (1, True)
    stuck.set()
    eventually(lambda: not view.stale)


def test_a_frozen_holder_has_its_fenced_write_refused(address):
    script = """
        import os, signal, sys, covey
        client = covey.connect(sys.argv[1], session_timeout=1)
        hold = client.lock("/job")
        print("holding", flush=True)
        os.kill(os.getpid(), signal.SIGSTOP)
        try:
            client.set("/result", b"stale", fence=hold)
        except covey.LockLost:
            print("refused")
    """
    command = python_command(script, address)
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as frozen,
        covey.connect(address) as rival,
    ):
        try:
            assert frozen.stdout.readline() == "holding\n"
            rival.create("/result", b"fresh", fence=rival.lock("/job", timeout=TIMEOUT))
            frozen.send_signal(signal.SIGCONT)
            assert frozen.stdout.readline() == "refused\n"
        finally:
            frozen.kill()
        assert rival.get("/result").data == b"fresh"


def test_without_a_quorum_nothing_is_acknowledged(covey_cluster):
    client = covey_cluster.client(covey_cluster.leader(), call_timeout=1)
    followers = covey_cluster.followers()
    covey_cluster.kill(*followers)
    with pytest.raises((covey.OutcomeUnknown, covey.Unavailable)):
        client.create("/a")
    with pytest.raises(covey.Timeout):
        covey_cluster.leader(timeout=0.2)
    covey_cluster.restart(*followers)
    assert covey_cluster.client().create("/b") == "/b"


def test_a_holder_hears_as_soon_as_its_client_begins_to_close(covey_cluster):
    client = covey_cluster.client(close_timeout=TIMEOUT, session_timeout=2 * TIMEOUT)
    hold = client.lock("/job")
    loss = in_thread(hold.lost.wait)
    with covey_cluster.partition([client]):
        closing = in_thread(client.close)
        assert loss.result(TIMEOUT / 2)
        with pytest.raises(covey.LockLost):
            hold.release()
        assert not closing.done()
    covey_cluster.kill(*covey_cluster.servers)
