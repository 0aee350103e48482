"""A negative timeout has already passed, as 0 has."""

import pytest

import covey


@pytest.mark.parametrize("timeout", [0, -0.001, -1, float("-inf")])
def test_a_timeout_that_has_passed_tries_once(client, connect, timeout):
    hold = client.lock("/lock", timeout=timeout)
    assert not hold.lost.wait(timeout)
    with pytest.raises(covey.Timeout):
        connect().lock("/lock", timeout=timeout)
    with pytest.raises(covey.Timeout):
        client.barrier("/barrier", 2, timeout=timeout)
    changes = client.config("/config", default=1).changes(timeout=timeout)
    assert next(changes) == 1
    with pytest.raises(covey.Timeout):
        next(changes)
