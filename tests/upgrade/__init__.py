"""Servers, clients and commands of this release beside those of the previous one."""

import pytest

pytest.register_assert_rewrite("upgrade.cluster", "upgrade.load")
