"""Spring Cloud Zookeeper and Covey's registry see each other's metadata and status."""

from pathlib import Path

import covey
from compat.suites.applications.environment import eventually

SOURCE = Path(__file__).with_name("SpringDriver.java")


def test_spring(env):
    servers = ",".join(env.addresses)
    spring = env.actor(*env.java("spring", SOURCE), "SpringDriver")
    spring.ask("start", servers)
    client = env.cleanup.enter_context(covey.connect(servers))
    peers = client.registry.watch("mail")

    def seen_by_covey():
        return {one.id: (one.address, one.port, dict(one.meta)) for one in peers.value}

    def balanced():
        return spring.ask("balanced", "mail")

    spring.ask("register", "mail", "theirs", "10.0.0.6", 26, "zone", "b")
    ours = client.registry.register(
        "mail",
        address="10.0.0.5",
        port=25,
        meta={"zone": "a"},
        instance_id="ours",
        payload="spring",
    )
    eventually(lambda: seen_by_covey().get("theirs") == ("10.0.0.6", 26, {"zone": "b"}))
    eventually(lambda: balanced() == [b"10.0.0.5", b"10.0.0.6"])
    assert spring.ask("discovered", "mail")[0] == b"http://10.0.0.5:25 {instance_status=UP, zone=a}"

    spring.ask("set-status", "OUT_OF_SERVICE")
    eventually(lambda: seen_by_covey().keys() == {"ours"})
    spring.ask("set-status", "UP")
    eventually(lambda: seen_by_covey().get("theirs") == ("10.0.0.6", 26, {"zone": "b"}))

    env.kill_leader()
    ours.update(enabled=False)
    eventually(lambda: balanced() == [b"10.0.0.6"])
    ours.update(meta={"zone": "c"}, enabled=True)
    eventually(lambda: balanced() == [b"10.0.0.5", b"10.0.0.6"])
    assert spring.ask("discovered", "mail")[0] == b"http://10.0.0.5:25 {instance_status=UP, zone=c}"
