"""Dubbo, with Covey as its registry, config centre and metadata store.

Whenever a provider reconnects, Curator deletes its node and creates it again, whatever the server.
The consumer may miss the provider for that moment, so these checks wait for the right answer.
"""

from pathlib import Path

from compat.suites.applications.stage import eventually

SOURCES = [Path(__file__).with_name(name) for name in ("DubboDriver.java", "Greeter.java")]
LOGGING = [
    "-Ddubbo.application.logger=slf4j",
    # On loopback alone, this class warns at every call.
    "-Dorg.slf4j.simpleLogger.log.org.apache.dubbo.common.utils.NetUtils=error",
]
INSTANCES = "/services/provider"
PROPERTIES = "/dubbo/config/dubbo/dubbo.properties"
RULE = "/dubbo/config/dubbo/Greeter::.condition-router"
ONLY_TO_PORT = """\
configVersion: v3.0
scope: service
key: Greeter
enabled: true
force: true
conditions: ["=> port = {port}"]
"""


def test_dubbo(stage):
    first, *others = stage.addresses
    url = f"zookeeper://{first}?backup={','.join(others)}"
    stage.client.create(PROPERTIES, f"dubbo.registry.address={url}".encode(), makepath=True)
    java = [*stage.java("dubbo", *SOURCES), *LOGGING, "DubboDriver"]
    old, new, consumer = (stage.actor(*java) for _ in range(3))
    old_port, new_port = stage.deployment.port(), stage.deployment.port()

    def answering():
        return set(consumer.ask("call", 100))

    old.ask("provide", url, "old", old_port)
    consumer.ask("consume", url)
    assert answering() == {b"old"}

    # A provider that starts after the leader's death is found.
    stage.kill_leader()
    eventually(lambda: answering() == {b"old"})
    new.ask("provide", url, "new", new_port)
    eventually(lambda: answering() == {b"old", b"new"})
    sessions = eventually(lambda: len(found := stage.sessions(INSTANCES)) == 2 and found)

    # The consumer still hears of routing rules once it has had to move.
    stage.restart_servers()
    rule = ONLY_TO_PORT.format(port=old_port).encode()
    stage.client.retry(stage.client.create, RULE, rule)
    eventually(lambda: answering() == {b"old"})
    stage.client.set(RULE, ONLY_TO_PORT.format(port=new_port).encode())
    eventually(lambda: answering() == {b"new"})
    stage.client.delete(RULE)
    eventually(lambda: answering() == {b"old", b"new"})
    eventually(lambda: stage.sessions(INSTANCES) == sessions)

    # A provider dies together with the leader, and the next leader ends its session.
    eventually(lambda: consumer.ask("providers") == [b"2"])
    old.kill()
    stage.kill_leader()
    survivor = f"127.0.0.1:{new_port}"
    eventually(lambda: stage.sessions(INSTANCES) == {survivor: sessions[survivor]})
    eventually(lambda: consumer.ask("providers") == [b"1"])
    eventually(lambda: answering() == {b"new"})
