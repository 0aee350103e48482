"""Quotas, as ZooKeeper's command-line client sets and shows them."""

import pytest
from kazoo.exceptions import QuotaExceededError

from harness.deployment import zookeeper_cli


def test_hard_quotas_refuse_and_soft_ones_only_count(deployment):
    first, second, _ = deployment.ensemble("enforceQuota=true")
    commands = [
        *("create /few", "setquota -N 2 /few", "create /few/a"),
        *("create /small", "setquota -B 4 /small"),
        *("create /soft", "setquota -n 1 /soft", "create /soft/a abc", "listquota /soft"),
    ]
    assert "Output stat for /soft count=2,bytes=3" in zookeeper_cli(first.address, commands)

    client = deployment.kazoo(second.address)
    client.set("/small", b"1234")
    with pytest.raises(QuotaExceededError):
        client.set("/small", b"12345")
    with pytest.raises(QuotaExceededError):
        client.create("/few/b")
    client.delete("/few/a")
    assert client.create("/few/b") == "/few/b"
