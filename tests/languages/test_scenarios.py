"""Runs each script in scenarios/ in every language, on Covey and on ZooKeeper.

A line names an actor and a command (see actors.py). Each actor is a process with its own client.

    a get /n -> hello 0     The answer must be these words; without an arrow, none.
    a view ~> hello         The same, but the command is repeated until it is.
    a lock /job 9000 &      The command must block...
    a -> <token>            ...and answer here. A <token> is higher than the one before it.
    cluster expire a        Or drop-reply a, or kill-leader.
    a ...  # covey-only     The line is left out on ZooKeeper.

ZooKeeper is one server. There, kill-leader closes every connection, which is what ZooKeeper's
clients see of an election, and drop-reply does nothing.
"""

import itertools
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest

import covey
from harness import wait_for
from languages.actors import Actor

SCENARIOS = sorted(Path(__file__).with_name("scenarios").glob("*.txt"))
LANGUAGES = ["c", "python", "asyncio", "java"]
MIXTURES = ["java+python", "c+java", "asyncio+c"]
RUNS = [("covey", cast) for cast in LANGUAGES + MIXTURES] + [
    ("zookeeper", cast) for cast in LANGUAGES
]
LINE = re.compile(r"(\w+)(.*?)(?: (->|~>|&)(.*))?")
COVEY_ONLY = "# covey-only"


class OnCovey:
    def __init__(self, cluster):
        self.cluster = cluster
        self.address = cluster.address

    def expire(self, actor):
        self.cluster.expire(session_of(actor))

    def drop_reply(self, actor):
        self.cluster.drop_next_reply(session_of(actor))

    def kill_leader(self, _idle_actors):
        self.cluster.kill(self.cluster.leader())


class OnZooKeeper:
    """An empty chroot on the ZooKeeper server that all the scenarios share."""

    def __init__(self, server, address, chroot):
        with covey.connect(address) as client:
            client.create(chroot)
        self.server = server
        self.address = address + chroot

    def expire(self, actor):
        session = session_of(actor)
        self.server.ask("expire", session)
        wait_for(lambda: session_of(actor) not in (session, 0))

    def drop_reply(self, _actor):
        pass

    def kill_leader(self, idle_actors):
        self.server.ask("disconnect")
        for actor in idle_actors:
            actor.ask("get", "/")  # A write on the closed connection would have an unknown outcome.


class Performance:
    def __init__(self, servers, start_actor, languages):
        self.servers = servers
        self.start_next = lambda: start_actor(next(languages), servers.address)
        self.actors = {}
        self.blocked = set()
        self.token = 0

    def perform(self, line):
        name, command, arrow, expected = LINE.fullmatch(line).groups("")
        if name == "cluster":
            self.disturb(*command.split())
            return
        if name not in self.actors:
            self.actors[name] = self.start_next()
        actor = self.actors[name]
        command, expected = words(command), words(expected)
        if arrow == "~>":
            wait_for(lambda: actor.ask(*command) == expected)
            return
        if command:
            actor.send(*command)
        if arrow == "&":
            self.blocked.add(actor)
            assert not actor.has_answered(0.1)
        else:
            self.blocked.discard(actor)
            self.compare(actor.receive(), expected)

    def compare(self, answer, expected):
        if expected == [b"<token>"]:
            [token] = map(int, answer)
            assert token > self.token
            self.token = token
        else:
            assert answer == expected

    def disturb(self, fault, name=None):
        match fault:
            case "expire":
                self.servers.expire(self.actors[name])
            case "drop-reply":
                self.servers.drop_reply(self.actors[name])
            case "kill-leader":
                self.servers.kill_leader(set(self.actors.values()) - self.blocked)
            case _:
                raise ValueError(fault)


def words(text):
    return [unquote_to_bytes(word) for word in text.split()]


def session_of(actor):
    return int(*actor.ask("session"))


@pytest.fixture(scope="module")
def zookeeper(commands, tmp_path_factory):
    server = Actor(commands["zookeeper"])
    [address] = server.ask("start", tmp_path_factory.mktemp("zookeeper"))
    chroots = map("/scenario-{}".format, itertools.count())
    yield lambda: OnZooKeeper(server, address.decode(), next(chroots))
    server.kill()


@pytest.fixture(scope="module")
def idle_actors():
    """The processes that earlier scenarios have finished with, by language."""
    idle = defaultdict(list)
    yield idle
    for actor in itertools.chain(*idle.values()):
        actor.kill()


@pytest.mark.parametrize(("product", "cast"), RUNS)
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)
def test_scenario(scenario, product, cast, commands, idle_actors, request):
    if product == "covey":
        servers = OnCovey(request.getfixturevalue("covey_cluster"))
    else:
        servers = request.getfixturevalue("zookeeper")()
    busy = {}
    request.addfinalizer(lambda: [actor.kill() for actor in busy])

    def start_actor(language, address):
        idle = idle_actors[language]
        actor = idle.pop() if idle else Actor(commands[language])
        busy[actor] = language
        actor.connect(address)
        return actor

    performance = Performance(servers, start_actor, itertools.cycle(cast.split("+")))
    for line in scenario.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#") and (product == "covey" or COVEY_ONLY not in line):
            print(line)
            performance.perform(line.removesuffix(COVEY_ONLY).rstrip())

    assert not performance.blocked
    for actor, language in list(busy.items()):
        actor.ask("close")
        if language != "c":  # The C driver starts at once, and connects only once.
            idle_actors[busy.pop(actor)].append(actor)
