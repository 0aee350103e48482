import sys
from pathlib import Path

import pytest

from harness import compilers
from harness.ensemble import QUICK_JVM
from languages.actors import Actor

DRIVERS = Path(__file__).with_name("drivers")


@pytest.fixture(scope="package")
def commands(tmp_path_factory):
    directory = tmp_path_factory.mktemp("drivers")
    java = compilers.java(directory, *DRIVERS.glob("*.java"))
    java += ["-Xcheck:jni", *QUICK_JVM]
    return {
        "c": [compilers.c(directory, DRIVERS / "driver.c")],
        "python": [sys.executable, DRIVERS / "driver.py", "blocking"],
        "asyncio": [sys.executable, DRIVERS / "driver.py", "asyncio"],
        "java": [*java, "CoveyDriver"],
        "curator": [*java, "CuratorDriver"],
        "zookeeper": [*java, "ZooKeeperDriver"],
        "kazoo": [sys.executable, DRIVERS / "kazoo_driver.py"],
    }


@pytest.fixture
def start_actor(commands, covey_cluster):
    actors = []

    def start(language, **options):
        actors.append(Actor(commands[language]))
        actors[-1].connect(covey_cluster.address, **options)
        return actors[-1]

    yield start
    for actor in actors:
        actor.kill()
