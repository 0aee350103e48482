"""The guides' examples and the demo, run as a reader would run them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "docs/python.md", "docs/curator-and-kazoo.md"]
EXAMPLES = [
    example
    for page in PAGES
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_guide(example, tmp_path):
    file = tmp_path / "test_example.py"
    file.write_text(example)
    runner = ["-m", "pytest"] if "def test_" in example else []
    output = subprocess.check_output([sys.executable, *runner, file], cwd=tmp_path, text=True)
    for promised in re.findall(r"# Prints: (.*)", example):
        assert promised in output.splitlines()


def test_the_demo(tmp_path):
    demo = [sys.executable, ROOT / "examples/demo.py"]
    assert "none lost or repeated" in subprocess.check_output(demo, cwd=tmp_path, text=True)
