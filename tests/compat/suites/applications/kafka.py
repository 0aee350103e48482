"""Three Kafka brokers in ZooKeeper mode."""

import json
from pathlib import Path

from compat.suites.applications.environment import eventually

BROKER = """\
broker.id={number}
listeners=PLAINTEXT://127.0.0.1:{port}
log.dirs=kafka-{number}
zookeeper.connect={ensemble}/kafka
zookeeper.session.timeout.ms=10000
min.insync.replicas=2
auto.create.topics.enable=false
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
"""
BROKERS = "/kafka/brokers/ids"


def read(env, path):
    return json.loads(env.client.retry(env.client.get, f"/kafka/{path}")[0])


def produce_and_consume(client, topic, start, stop):
    client.ask("produce", topic, start, stop)
    numbers = client.ask("consume", topic, stop - start)
    assert sorted(map(int, numbers)) == list(range(start, stop))


def test_kafka(env):
    java = env.java("kafka", Path(__file__).with_name("KafkaDriver.java"))
    ports = {number: env.deployment.port() for number in (1, 2, 3)}
    brokers = {}
    for number, port in ports.items():
        settings = BROKER.format(number=number, port=port, ensemble=",".join(env.addresses))
        file = env.deployment.file(f"kafka-{number}.properties", settings)
        brokers[number] = env.start(file.stem, *java, "kafka.Kafka", file)
    eventually(lambda: len(env.sessions(BROKERS)) == 3)
    client = env.actor(*java, "KafkaDriver", ",".join(f"127.0.0.1:{p}" for p in ports.values()))
    client.ask("create", "first", 3)
    produce_and_consume(client, "first", 0, 1000)
    sessions = env.sessions(BROKERS)
    controller, epoch = read(env, "controller")["brokerid"], read(env, "controller_epoch")

    # No broker loses its session, and the controller does not change.
    env.kill_leader()
    client.ask("create", "second", 3)
    produce_and_consume(client, "second", 0, 1000)
    env.restart_servers()
    client.ask("create", "third", 3)
    produce_and_consume(client, "third", 0, 1000)
    assert env.sessions(BROKERS) == sessions
    assert read(env, "controller_epoch") == epoch

    # The controller dies together with the leader. Its successor moves its partitions.
    client.ask("produce", "first", 1000, 2000)
    brokers[controller].kill()
    env.kill_leader()
    eventually(lambda: read(env, "controller_epoch") == epoch + 1)
    del sessions[str(controller)], brokers[controller]
    assert env.sessions(BROKERS) == sessions
    assert read(env, "controller")["brokerid"] in brokers
    states = [f"brokers/topics/first/partitions/{number}/state" for number in range(3)]
    eventually(lambda: all(read(env, state)["leader"] in brokers for state in states))
    assert sorted(map(int, client.ask("consume", "first", 1000))) == list(range(1000, 2000))
    produce_and_consume(client, "first", 2000, 3000)
    client.ask("create", "fourth", 2)
    produce_and_consume(client, "fourth", 0, 1000)
