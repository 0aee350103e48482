"""Clients and servers whose name server is slow, fails or never answers."""

import pytest

from harness.namespaces import run_scenario


@pytest.mark.parametrize(
    "scenario",
    [
        "attempts_share_a_lookup",
        "a_session_outlives_dns",
        "a_name_that_is_gone_is_forgotten",
        "errors_name_dns",
        "nothing_waits_for_a_lookup",
        "an_ensemble_forms",
    ],
)
def test_slow_names(scenario, tmp_path):
    run_scenario("faults.slow_names", tmp_path, scenario)
