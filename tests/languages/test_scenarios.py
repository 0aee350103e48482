"""Runs each script in scenarios/ in every language, and with the languages mixed.

A line names an actor and a command (see actors.py). Each actor is a process with its own client.

    a get /n -> hello 0     The answer must be these words; without an arrow, none.
    a view ~> hello         The same, but the command is repeated until it is.
    a lock /job 9000 &      The command must block...
    a -> <token>            ...and answer here. A <token> is higher than the one before it.
    cluster expire a        Or drop-reply a, or kill-leader.
"""

import itertools
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest

from harness import wait_for

SCENARIOS = sorted(Path(__file__).with_name("scenarios").glob("*.txt"))
CASTS = ["c", "python", "asyncio", "java", "java+python", "c+java", "asyncio+c"]
LINE = re.compile(r"(\w+)(.*?)(?: (->|~>|&)(.*))?")


class Performance:
    def __init__(self, cluster, start_actor, languages):
        self.cluster = cluster
        self.start_next = lambda: start_actor(next(languages))
        self.actors = {}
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
            assert not actor.has_answered(0.1)
        else:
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
                self.cluster.expire(int(*self.actors[name].ask("session")))
            case "drop-reply":
                self.cluster.drop_next_reply(int(*self.actors[name].ask("session")))
            case "kill-leader":
                self.cluster.kill(self.cluster.leader())
            case _:
                raise ValueError(fault)


def words(text):
    return [unquote_to_bytes(word) for word in text.split()]


@pytest.mark.parametrize("cast", CASTS)
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)
def test_scenario(scenario, cast, covey_cluster, start_actor):
    performance = Performance(covey_cluster, start_actor, itertools.cycle(cast.split("+")))
    for line in scenario.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            print(line)
            performance.perform(line)
