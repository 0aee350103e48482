"""Three Kafka brokers in ZooKeeper mode."""

import json
from pathlib import Path

from compat.suites.applications.stage import eventually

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


def read(stage, path):
    return json.loads(stage.client.retry(stage.client.get, f"/kafka/{path}")[0])


def carry(client, topic, start, stop):
    client.ask("produce", topic, start, stop)
    numbers = client.ask("consume", topic, stop - start)
    assert sorted(map(int, numbers)) == list(range(start, stop))


def test_kafka(stage):
    java = stage.java("kafka", Path(__file__).with_name("KafkaDriver.java"))
    ports = {number: stage.deployment.port() for number in (1, 2, 3)}
    brokers = {}
    for number, port in ports.items():
        settings = BROKER.format(number=number, port=port, ensemble=",".join(stage.addresses))
        file = stage.deployment.file(f"kafka-{number}.properties", settings)
        brokers[number] = stage.start(file.stem, *java, "kafka.Kafka", file)
    eventually(lambda: len(stage.sessions(BROKERS)) == 3)
    client = stage.actor(*java, "KafkaDriver", ",".join(f"127.0.0.1:{p}" for p in ports.values()))
    client.ask("create", "first", 3)
    carry(client, "first", 0, 1000)
    sessions = stage.sessions(BROKERS)
    controller, epoch = read(stage, "controller")["brokerid"], read(stage, "controller_epoch")

    # No broker loses its session, and the controller stays in office.
    stage.kill_leader()
    client.ask("create", "second", 3)
    carry(client, "second", 0, 1000)
    stage.restart_servers()
    client.ask("create", "third", 3)
    carry(client, "third", 0, 1000)
    assert stage.sessions(BROKERS) == sessions
    assert read(stage, "controller_epoch") == epoch

    # The controller dies together with the leader. Its successor moves its partitions.
    client.ask("produce", "first", 1000, 2000)
    brokers[controller].kill()
    stage.kill_leader()
    eventually(lambda: read(stage, "controller_epoch") == epoch + 1)
    del sessions[str(controller)], brokers[controller]
    assert stage.sessions(BROKERS) == sessions
    assert read(stage, "controller")["brokerid"] in brokers
    states = [f"brokers/topics/first/partitions/{number}/state" for number in range(3)]
    eventually(lambda: all(read(stage, state)["leader"] in brokers for state in states))
    assert sorted(map(int, client.ask("consume", "first", 1000))) == list(range(1000, 2000))
    carry(client, "first", 2000, 3000)
    client.ask("create", "fourth", 2)
    carry(client, "fourth", 0, 1000)
