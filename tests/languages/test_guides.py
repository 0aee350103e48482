"""Builds and runs each program in the guides. The text block after it is what it must print."""

import re
import subprocess

import pytest

from harness import compilers

EXAMPLE = re.compile(r"```(c|java)\n((?:(?!```).)*\bmain\(.*?)```\s+```text\n(.*?)```", re.DOTALL)


def examples(guide):
    text = (compilers.CHECKOUT / "docs" / guide).read_text(encoding="utf-8")
    found = [match[1:] for match in EXAMPLE.findall(text)]
    assert len(found) == text.count(" main(") > 0
    return [pytest.param(*example, id=str(number)) for number, example in enumerate(found, 1)]


def output_of(command, directory):
    return subprocess.check_output(command, cwd=directory, text=True, timeout=60)


@pytest.mark.parametrize(("source", "expected"), examples("c.md"))
def test_c_guide(source, expected, tmp_path):
    (tmp_path / "example.c").write_text(source)
    assert output_of([compilers.c(tmp_path, tmp_path / "example.c")], tmp_path) == expected


@pytest.mark.parametrize(("source", "expected"), examples("java.md"))
def test_java_guide(source, expected, tmp_path):
    name = re.search(r"public class (\w+)", source)[1]
    (tmp_path / f"{name}.java").write_text(source)
    java = compilers.java(tmp_path, tmp_path / f"{name}.java")
    assert output_of([*java, "-Xcheck:jni", name], tmp_path) == expected


def test_java_service(tmp_path):
    java = compilers.java(tmp_path, compilers.CHECKOUT / "examples" / "MailService.java")
    assert output_of([*java, "MailService"], tmp_path).splitlines() == [
        "copies: [first, second]",
        "Good morning, Ann (attempt 1)",
        "Good morning, Bob (attempt 2)",
        "jobs left: 0",
    ]
