"""The architecture page names only files and functions that exist."""

import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
PAGE = (CHECKOUT / "docs" / "architecture.md").read_text()
STEPS = re.findall(r"^\| \d+ \|.*\| `(.*)` \| (.*) \|$", PAGE, re.MULTILINE)


def test_each_path_exists():
    paths = re.findall(r"`(\w+/[\w/]+\.\w+)`", PAGE)
    assert len(paths) > len(STEPS) > 0
    assert [
        p for p in paths if not any((CHECKOUT / top / p).exists() for top in ("core", ""))
    ] == []


@pytest.mark.parametrize(("path", "functions"), STEPS)
def test_each_step_is_defined_in_its_file(path, functions):
    source = (CHECKOUT / "core" / path).read_text()
    assert [name for name in re.findall(r"\w+", functions) if f"::{name}(" not in source] == []
