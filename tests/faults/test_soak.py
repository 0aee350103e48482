"""A short run of `make faults`, and proof that its ledger can fail."""

import pytest

from faults.soak.ledger import Page
from faults.soak.run import run


@pytest.mark.alone  # Its sessions time out in 0.8 s.
def test_every_promise_holds_under_each_kind_of_fault(tmp_path):
    counts = run(tmp_path, seconds=10, seed=1).counts
    assert counts["Leader changes"] >= 3
    for title in (
        "Register writes: ok",
        "Register reads: ok",
        "Ledger entries found once and in order",
        "One-shot watches that fired",
        "Changes that a persistent watch reported",
        "Fenced writes",
    ):
        assert counts[title] > 0, title


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        (["1-0"], "has lost"),
        (["1-0", "3-2", "3-3"], "twice"),
        (["1-0", "3-2", "2-3"], "out of order"),
        (["1-0", "3-2", "4-3"], "refused"),
    ],
)
def test_a_wrong_ledger_is_caught(names, complaint):
    page = Page("/page", acknowledged={"1-0", "3-2"}, unknown={2})
    page.verify(["1-0", "2-1", "3-2"])
    with pytest.raises(AssertionError, match=complaint):
        page.verify(names)
