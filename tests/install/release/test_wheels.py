"""Each wheel of `make release` runs on its Python, and on the oldest glibc that it claims."""

import os
import subprocess
import sys

import pytest
from platforms import (
    ARCHITECTURES,
    CHECKOUT,
    ISOLATE,
    OLD_AARCH64,
    OLD_X86_64,
    PIP_INSTALL,
    PYTHONS,
    first_block,
    python_of,
    released,
    run,
)

README_SCRIPT = first_block("README.md", "python")
README_OUTPUT = "{'sent': 1}\n"
TEST_TOOLS = ["gevent", "gunicorn", "kazoo", "mypy", "pytest", "pytest-timeout"]

# This uses each function that packaging/release/glibc_2_28.hpp stands in for.
OLD_GLIBC_SCRIPT = """
import os, signal, time
from pathlib import Path
import covey

assert os.confstr("CS_GNU_LIBC_VERSION") == "glibc 2.28"
inheritable = os.dup2(os.open("private", os.O_CREAT), 100)
with covey.LocalCluster(servers=1) as cluster:
    [server] = cluster.servers
    assert "libc-2.28.so" in Path(f"/proc/{server.pid}/maps").read_text()
    assert not Path(f"/proc/{server.pid}/fd/{inheritable}").exists()

    with cluster.client().lock("/lock"):
        waiter = cluster.client()
        began, spent = time.monotonic(), time.process_time()
        try:
            with waiter.lock("/lock", timeout=1.5):
                raise AssertionError("The lock was granted twice.")
        except covey.Timeout:
            assert 1.5 <= time.monotonic() - began < 10
            assert time.process_time() - spent < 0.5

    os.kill(server.pid, signal.SIGTERM)
    deadline = time.monotonic() + 10
    while "Stopping on SIGTERM" not in server.log:
        assert time.monotonic() < deadline, server.log
        time.sleep(0.01)
"""


def environment_with_the_wheel(version, directory):
    run(python_of("x86_64", version), "-m", "venv", directory / "venv")
    python = directory / "venv/bin/python"
    run(python, *PIP_INSTALL, "covey")
    return python


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("version", PYTHONS)
def test_auditwheel_accepts_the_wheel(version, architecture):
    wheel = released(f"*-cp{version.replace('.', '')}-manylinux_2_28_{architecture}.whl")
    report = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    minor = report.partition('consistent with the following platform tag: "manylinux_2_')[2][:2]
    assert int(minor) <= 28


@pytest.mark.parametrize("version", PYTHONS)
def test_the_readmes_script_runs_in_a_new_environment(version, tmp_path):
    python = environment_with_the_wheel(version, tmp_path)
    assert run(ISOLATE, python, "-c", README_SCRIPT, cwd=tmp_path) == README_OUTPUT


@pytest.mark.parametrize("version", [PYTHONS[0], PYTHONS[-1]])
def test_the_python_suite_passes(version, tmp_path, monkeypatch):
    python = environment_with_the_wheel(version, tmp_path)
    pins = CHECKOUT / "packaging/requirements-dev.txt"
    run(python, "-m", "pip", "install", "--constraint", pins, *TEST_TOOLS)
    monkeypatch.setenv("PATH", str(python.parent), prepend=os.pathsep)
    suite = ["pytest", "--quiet", "--timeout=120", CHECKOUT / "tests/python"]
    subprocess.run([ISOLATE, *suite], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("platform", "version"),
    [(OLD_X86_64, PYTHONS[0]), *((OLD_AARCH64, version) for version in PYTHONS)],
    ids=lambda value: getattr(value, "architecture", value),
)
def test_the_readmes_script_runs_on_glibc_2_28(platform, version, tmp_path):
    assert platform.run_python(version, README_SCRIPT, tmp_path) == README_OUTPUT


def test_the_stand_ins_for_a_newer_glibc_work(tmp_path):
    OLD_X86_64.run_python(PYTHONS[-1], OLD_GLIBC_SCRIPT, tmp_path)
