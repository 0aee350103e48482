"""A sample of `make sweep`."""

from random import Random

import pytest

from faults.sweep.run import Sweep
from faults.sweep.subjects import SERVES, SUBJECTS


@pytest.mark.parametrize("name", SUBJECTS)
def test_no_damage_to_one_file_loses_a_write(deployment, name):
    sweep = Sweep(SUBJECTS[name](deployment), Random(name))
    sweep.sample(others=10)
    assert sweep.faults == []
    seen = {outcome for counts in sweep.counts.values() for outcome in counts}
    assert SERVES in seen
    assert len(seen) > 1
