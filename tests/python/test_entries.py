"""The mapping that is the value of a subtree."""

import random

import pytest

from covey import _entries


@pytest.mark.parametrize("seed", range(5))
def test_every_copy_stays_equal_to_the_dict_of_its_time(seed, monkeypatch):
    monkeypatch.setattr(_entries, "_CHUNK_SIZE", 2)
    dice, entries, model, history = random.Random(seed), _entries.Entries(), {}, []
    for _ in range(200):
        values = dice.choice([[None], [None, 1, 2], [1, 2]])
        keys = dice.sample(range(100), dice.choice([1, 3, 90]))
        changes = {f"/{key}": dice.choice(values) for key in keys}
        changed = {key: value for key, value in (model | changes).items() if value is not None}
        updated = entries._updated(changes)
        assert (updated is entries) == (changed == model)
        entries, model = updated, changed
        history.append((entries, model))
    for entries, model in history:
        assert list(entries.items()) == sorted(model.items())
        assert list(zip(entries, entries.values(), strict=True)) == sorted(model.items())
        assert len(entries) == len(model)
        assert all(entries.get(f"/{key}") == model.get(f"/{key}") for key in range(100))
        assert 7 not in entries
