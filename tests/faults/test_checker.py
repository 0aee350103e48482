"""The checker accepts what a correct service may do, and nothing else."""

from dataclasses import replace

import pytest

from faults.history import Call, check, save


def write(value, version=0, outcome="ok", **fields):
    return Call("write", value, version, outcome, **fields)


def read(value, version, **fields):
    return Call("read", value, version, **fields)


def unknown(value, **fields):
    return write(value, outcome="unknown", **fields)


LEGAL = {
    "sets and reads": [read("", 0), write("a", 1), write("b", 2, expected=1), read("b", 2)],
    "a conflict": [write("a", 1), write("b", outcome="conflict", expected=0), read("a", 1)],
    "a read inside a write": [write("a", 1, ended=1000), read("", 0), read("a", 1)],
    "an unknown write lands": [unknown("a"), read("a", 1)],
    "an unknown write never lands": [unknown("a"), read("", 0), write("b", 1)],
    "an unknown write lands late": [unknown("a"), write("b", 1), read("a", 2)],
    "an unknown write conflicts": [write("a", 1), unknown("b", expected=0), read("a", 1)],
    "separate registers": [write("a", 1), read("", 0, key=1)],
}
ILLEGAL = {
    "a stale read": [write("a", 1), write("b", 2), read("a", 1)],
    "a read goes back": [write("a", 1, ended=1000), read("a", 1), read("", 0)],
    "a lost write": [write("a", 1), write("b", 1)],
    "a write lands twice": [write("a", 1), read("a", 2)],
    "an unknown write lands twice": [unknown("a"), read("a", 1), write("b", 2), read("a", 3)],
    "an unknown write lands before it began": [read("a", 1), unknown("a")],
    "an unknown write ignores the version": [unknown("a", expected=5), read("a", 1)],
    "a refused write lands": [write("a", outcome="refused"), read("a", 1)],
    "two winners": [write("a", 1, expected=0), write("b", 2, expected=0)],
    "a false conflict": [write("a", outcome="conflict", expected=0)],
}


@pytest.mark.parametrize("name", LEGAL | ILLEGAL)
def test_verdict(tmp_path, name):
    one_after_another = [
        replace(call, client=place, began=10 * place, ended=call.ended or 10 * place + 5)
        for place, call in enumerate((LEGAL | ILLEGAL)[name])
    ]
    linearizable, _ = check(save(tmp_path / "history", one_after_another))
    assert linearizable == (name in LEGAL)
