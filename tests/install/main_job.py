"""Usage: main_job.py leader|follower. The client starts out connected to that server."""

import sys

import covey

with covey.LocalCluster(servers=3) as cluster:
    wanted = cluster.leader() if sys.argv[1] == "leader" else cluster.followers()[0]
    for _ in range(100):  # The client picks a server at random.
        client = covey.connect(cluster.address)
        if client.server == wanted.address:
            break
        client.close()
    assert client.server == wanted.address

    with client:
        settings = client.config("/config/mail", default={"batch": 10})
        settings.set({"batch": 50})
        with (
            client.registry.register("mail", address="127.0.0.1", port=8080),
            client.lock("/locks/digest", timeout=5) as hold,
        ):
            session = client.session_id
            cluster.kill(cluster.leader())
            client.set("/config/mail", b'{"batch": 99}', fence=hold)
            assert client.session_id == session
            assert hold.token > 0
            print([peer.port for peer in client.registry.watch("mail").value])
