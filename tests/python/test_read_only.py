"""Reading from a server that has no quorum."""

import pytest
from python_support import eventually

import covey


@pytest.fixture
def ensemble():
    settings = {"readonlymode.enabled": "true", "leaderlessGraceMs": "100"}
    with covey.LocalCluster(servers=3, settings=settings) as cluster:
        cluster.client(1).create("/config", b"1")
        yield cluster


def test_a_client_reads_on_loses_its_holds_and_gets_its_session_back(ensemble, connect):
    client = connect(ensemble.servers[0].address, allow_read_only=True)
    session, states = client.session_id, []
    client.on_state(states.append)
    client.create("/mine", ephemeral=True)
    hold = client.lock("/job")

    ensemble.kill(2, 3)
    eventually(lambda: states[-1:] == [covey.State.READ_ONLY])
    assert client.get("/config").data == b"1"
    for refused in hold.check, lambda: client.set("/config", b"2", fence=hold):
        with pytest.raises(covey.LockLost):
            refused()
    for refused in client.sync, client.ephemerals, lambda: client.set("/config", b"2"):
        with pytest.raises(covey.ReadOnly, match="no quorum"):
            refused()
    with pytest.raises(covey.ReadOnly):
        client.lock("/free", timeout=0.1)

    ensemble.restart(2)
    eventually(lambda: client.state is covey.State.CONNECTED)
    client.lock("/job", timeout=10)
    assert client.exists("/mine").ephemeral_owner == client.session_id == session


def test_a_client_starts_without_a_quorum_and_finds_one_elsewhere(ensemble, connect):
    stranded = ensemble.servers[0].address
    with ensemble.partition([1]):
        with ensemble.pause(2), ensemble.pause(3):
            with pytest.raises(covey.Unavailable):
                connect(stranded, timeout=1)
            client = connect(ensemble.address, allow_read_only=True, session_timeout=2)
            assert (client.state, client.session_id) == (covey.State.READ_ONLY, 0)
            assert client.server == stranded
            config = client.config("/config")
            assert (config.value, config.stale) == (1, True)

        eventually(lambda: client.state is covey.State.CONNECTED)
        assert client.server != stranded
        client.set("/config", b"2")
        eventually(lambda: (config.value, config.stale) == (2, False))
