import pytest

import covey
from harness.usage import metric
from harness.wire import Session
from harness.writers import Writers, assert_every_server_has

# These cause a snapshot, a new segment and a purge every few hundred writes.
SHORT_LOG = {
    "snapshotLogBytes": "32768",
    "logSegmentBytes": "16384",
    "historyBytes": "16384",
    "autopurge.snapRetainCount": "1",
    "historyRetentionBytes": "0",
    "4lw.commands.whitelist": "mntr",
}


@pytest.mark.parametrize("settings", [{}, SHORT_LOG], ids=["defaults", "short log"])
def test_killing_every_server_loses_no_acknowledged_write(settings):
    acknowledged = []
    with covey.LocalCluster(servers=3, settings=settings) as cluster:
        for writes in (100, 3000, 500, 1500):
            with Writers(cluster.servers) as writers:
                writers.wait_for_more(writes)
                cluster.kill(*cluster.servers)
            acknowledged += writers.acknowledged
            cluster.restart(*cluster.servers)
            assert_every_server_has(cluster, acknowledged)


def test_a_follower_behind_the_log_catches_up_by_snapshot_under_load():
    with covey.LocalCluster(servers=3, settings=SHORT_LOG) as cluster:
        absent, present = cluster.followers()
        with Writers([cluster.leader(), present]) as writers:
            writers.wait_for_more(100)
            cluster.kill(absent)
            writers.wait_for_more(5000)
            cluster.restart(absent)
            writers.wait_for_more(1000)
        assert metric(absent.address, "covey_snap_syncs") >= 1
        assert_every_server_has(cluster, writers.acknowledged)

        cluster.kill(*cluster.servers)  # The snapshot must also have reached the disk.
        cluster.restart(*cluster.servers)
        assert_every_server_has(cluster, writers.acknowledged)


@pytest.mark.parametrize("survivor_leads", [True, False], ids=["leader", "follower"])
@pytest.mark.parametrize("fault", ["kill", "partition"])
def test_one_server_of_three_acknowledges_nothing(survivor_leads, fault):
    with covey.LocalCluster(servers=3) as cluster:
        survivor = cluster.leader() if survivor_leads else cluster.followers()[0]
        others = [server for server in cluster.servers if server != survivor]
        with Session(survivor.address) as session:
            session.create("/value", b"agreed")
            if fault == "kill":
                cluster.kill(*others)
            else:
                cluster.partition(others)
            with pytest.raises(ConnectionError):  # The server disconnects without an answer.
                session.set("/value", b"alone")
        with pytest.raises(ConnectionError):
            Session(survivor.address)

        cluster.heal()
        cluster.restart(*others)
        client = cluster.client()
        client.set("/value", b"agreed again")
        assert client.get("/value").data == b"agreed again"
