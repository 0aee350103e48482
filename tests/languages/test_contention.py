"""Processes in several languages, and other libraries' recipes, on the same paths."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for

COVEY = [("python", "lock"), ("asyncio", "lock"), ("java", "lock"), ("c", "lock")]
GUESTS = {
    "covey-alone": [("java", "shared-lock"), ("c", "shared-lock")],
    "curator-mutex": [("curator", "mutex")],
    "curator-read-write": [
        ("curator", "write-lock"),
        ("curator", "read-lock"),
        ("c", "shared-lock"),
    ],
    "kazoo": [("kazoo", "lock")],
}
SHARED = {"shared-lock", "read-lock"}
LEADER_KILLS = 5


class Room:
    """Records who is inside. A visit lies within its hold, so two at once mean two holders."""

    def __init__(self):
        self.guard = threading.Lock()
        self.inside = []
        self.overlaps = []
        self.tokens = []

    def visit(self, contender, answer):
        shared = contender[1] in SHARED
        with self.guard:
            rivals = [other for other in self.inside if not (shared and other[1] in SHARED)]
            self.overlaps += [(contender, rival) for rival in rivals]
            self.inside.append(contender)
            self.tokens += [] if shared else map(int, answer)
        time.sleep(0.005)  # The work, long enough for a wrongly admitted rival to be seen.
        with self.guard:
            self.inside.remove(contender)


@pytest.mark.parametrize("guests", GUESTS)
def test_holders_never_overlap_while_leaders_are_killed(guests, covey_cluster, start_actor):
    covey_cluster.client().create("/job")  # kazoo cannot cope with a parent that comes and goes.
    actors = {contender: start_actor(contender[0]) for contender in COVEY + GUESTS[guests]}
    turns = dict.fromkeys(actors, 0)
    room = Room()
    finished = threading.Event()

    def contend(contender):
        while not finished.is_set():
            room.visit(contender, actors[contender].ask(contender[1], "/job", 30_000))
            assert actors[contender].ask("unlock") == []
            turns[contender] += 1

    def everyone_takes_turns():
        goals = {contender: count + 5 for contender, count in turns.items()}
        wait_for(
            lambda: any(run.done() for run in runs) or all(turns[c] >= goals[c] for c in goals)
        )

    with ThreadPoolExecutor(len(actors)) as pool:
        runs = [pool.submit(contend, contender) for contender in actors]
        try:
            for _ in range(LEADER_KILLS):
                everyone_takes_turns()
                leader = covey_cluster.leader()
                covey_cluster.kill(leader)
                everyone_takes_turns()
                covey_cluster.restart(leader)
        finally:
            finished.set()
    for run in runs:
        run.result()
    assert room.overlaps == []
    assert room.tokens == sorted(set(room.tokens))


def test_holders_that_were_frozen_past_their_sessions_are_fenced(covey_cluster, start_actor):
    rival = covey_cluster.client()
    rival.create("/cursor", b"untouched")
    holders = {language: start_actor(language, session_timeout_ms=4000) for language, _ in COVEY}
    for language, holder in holders.items():
        assert int(*holder.ask("lock", f"/{language}", 0))
        holder.process.send_signal(signal.SIGSTOP)
    for language, holder in holders.items():
        with rival.lock(f"/{language}", timeout=30):
            holder.send("fenced-set", "/cursor", language)
            holder.process.send_signal(signal.SIGCONT)
            assert holder.receive() == [b"!lock_lost"]
    assert rival.get("/cursor").data == b"untouched"


@pytest.mark.parametrize("language", ["c", "python", "java"])
def test_curator_and_covey_discover_each_other(language, start_actor):
    ours, theirs = start_actor(language), start_actor("curator")
    assert ours.ask("watch-service", "mail") == []
    assert ours.ask("register", "mail", "ours", "10.0.0.5", 25, "zone", "a") == []
    assert theirs.ask("register", "mail", "theirs", "10.0.0.6", 26) == []

    assert theirs.ask("instances", "mail") == b"ours 10.0.0.5 25 theirs 10.0.0.6 26".split()
    wait_for(lambda: ours.ask("view") == b"ours 10.0.0.5 25 zone a theirs 10.0.0.6 26".split())
