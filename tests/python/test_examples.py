"""The guides' examples and the demo, run as a reader would run them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "docs/python.md", "docs/curator-and-kazoo.md", "docs/history.md"]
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


def test_the_job_system(tmp_path):
    output = subprocess.check_output(
        [sys.executable, ROOT / "examples/jobs.py"], cwd=tmp_path, text=True
    )
    assert "attempt 2" in output
    assert output.splitlines()[-1] == "20 of 20 mails were sent, and none twice."


def test_the_web_service(tmp_path):
    command = [sys.executable, ROOT / "examples/web_service.py"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).splitlines() == [
        "Both servers take turns: Hello from ann, Hello from bob",
        "The greeting has changed: Hi from ann, Hi from bob",
        "Ann is draining: Hi from bob, Hi from bob",
    ]
