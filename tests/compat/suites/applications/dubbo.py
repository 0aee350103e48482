"""Dubbo, with Covey as its registry, config centre and metadata store.

Whenever a provider reconnects, Curator deletes its node and creates it again, whatever the server.
The consumer may miss the provider for that moment, so these checks wait for the right answer.
"""

from pathlib import Path

from compat.suites.applications.environment import eventually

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


def test_dubbo(env):
    first, *others = env.addresses
    url = f"zookeeper://{first}?backup={','.join(others)}"
    env.client.create(PROPERTIES, f"dubbo.registry.address={url}".encode(), makepath=True)
    java = [*env.java("dubbo", *SOURCES), *LOGGING, "DubboDriver"]
    old, new, consumer = (env.actor(*java) for _ in range(3))
    old_port, new_port = env.deployment.port(), env.deployment.port()

    def answering():
        return set(consumer.ask("call", 100))

    old.ask("provide", url, "old", old_port)
    consumer.ask("consume", url)
    assert answering() == {b"old"}

    # A provider that starts after the leader's death is found.
    env.kill_leader()
    eventually(lambda: answering() == {b"old"})
    new.ask("provide", url, "new", new_port)
    eventually(lambda: answering() == {b"old", b"new"})
    sessions = eventually(lambda: len(found := env.sessions(INSTANCES)) == 2 and found)

    # The consumer still hears of routing rules once it has had to move.
    env.restart_servers()
    rule = ONLY_TO_PORT.format(port=old_port).encode()
    env.client.retry(env.client.create, RULE, rule)
    eventually(lambda: answering() == {b"old"})
    env.client.set(RULE, ONLY_TO_PORT.format(port=new_port).encode())
    eventually(lambda: answering() == {b"new"})
    env.client.delete(RULE)
    eventually(lambda: answering() == {b"old", b"new"})
    eventually(lambda: env.sessions(INSTANCES) == sessions)

    # A provider dies together with the leader, and the next leader ends its session.
    eventually(lambda: consumer.ask("providers") == [b"2"])
    old.kill()
    env.kill_leader()
    survivor = f"127.0.0.1:{new_port}"
    eventually(lambda: env.sessions(INSTANCES) == {survivor: sessions[survivor]})
    eventually(lambda: consumer.ask("providers") == [b"1"])
    eventually(lambda: answering() == {b"new"})
