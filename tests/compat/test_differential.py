"""The same random programs run on Covey and on ZooKeeper, and every session must see the same.

For a long run, or to repeat one program, pass --programs and --first-seed.
"""

from collections import Counter
from contextlib import closing

import pytest

from compat.interpreter import Answer, Interpreter
from compat.programs import Program


def first_disagreement(seed, ours, theirs, counts):
    with closing(Interpreter(ours)) as covey, closing(Interpreter(theirs)) as zookeeper:
        for number, step in enumerate(Program(seed).steps()):
            expected, seen = zookeeper.run(step), covey.run(step)
            for session, (wanted, got) in enumerate(zip(expected, seen, strict=True)):
                if got != wanted:
                    return (
                        f"Seed {seed}, step {number}: {step}\nSession {session} saw\n"
                        f"  on ZooKeeper: {wanted}\n  on Covey:     {got}"
                    )
                counts.update(
                    ("error", item.error) if isinstance(item, Answer) else ("event", item.type)
                    for item in got
                )
    return None


@pytest.mark.timeout(0)  # A long run has no overall limit. Each read has its own.
def test_covey_answers_as_zookeeper_does(covey_servers, zookeeper_servers, pytestconfig):
    first, count = pytestconfig.getoption("first_seed"), pytestconfig.getoption("programs")
    counts = Counter()
    disagreements = []
    for done, seed in enumerate(range(first, first + count), 1):
        if disagreement := first_disagreement(seed, covey_servers, zookeeper_servers, counts):
            disagreements.append(disagreement)
            print(disagreement, flush=True)
        if done % 50 == 0 or done == count:
            events = sum(times for (kind, _), times in counts.items() if kind == "event")
            answers = counts.total() - events
            print(f"{done} programs: compared {answers} answers and {events} events", flush=True)
    print(sorted(counts.items()))
    if disagreements:
        pytest.fail("\n\n".join(disagreements), pytrace=False)

    if count >= 10:  # The programs must get far enough to mean something.
        errors = [0, -5, -8, -101, -102, -103, -108, -110, -111, -114, -121]
        assert {("error", error) for error in errors} <= set(counts)
        assert {("event", type_) for type_ in (1, 2, 3, 4)} <= set(counts)
