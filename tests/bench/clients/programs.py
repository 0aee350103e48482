"""Builds the programs, and times one."""

import os
import subprocess
import sys
from itertools import islice
from pathlib import Path
from statistics import median
from threading import Timer

from bench.clients.scenario import CONTENDED_STEPS, DIGEST, Scenario
from bench.system import SystemUnderTest
from harness import compilers

HERE = Path(__file__).parent
TIMEOUT_SECONDS = 180
STOCK_LIBRARIES = {"C": "libzookeeper_mt", "Python": "kazoo", "Java": "curator"}


def build(directory: Path) -> dict[str, list]:
    c_flags = ["-DTHREADED", "-D_POSIX_C_SOURCE=200809L", "-pthread", "-lzookeeper_mt"]
    return {
        "C": [compilers.c(directory, HERE / "workloads.c", *HERE.glob("with_*.c"), *c_flags)],
        "Python": [sys.executable, "-m", "bench.clients.workloads"],
        "Java": [*compilers.java(directory, *HERE.glob("*.java")), "Workloads"],
    }


def rate(
    system: SystemUnderTest, command: list, scenario: Scenario, root: str, interval: float
) -> float:
    """Returns the steps per second of `command`, which is a program and the library to use.

    A single client connects to a follower.
    """
    ensemble = system.warmed(scenario.servers, scenario.tls)
    follower = ensemble.followers()[0]
    address = follower.secure_address if scenario.tls else follower.address
    settings = {
        "ROOT": root,
        "WORKERS": scenario.workers,
        "NODES": scenario.nodes,
        "VALUE_BYTES": scenario.value_bytes,
        "MULTI_SIZE": scenario.multi_size,
        "DIGEST": DIGEST if scenario.digest else "",
        "TLS_CA_FILE": system.authority.certificate if scenario.tls else "",
        "INTERVAL_MS": int(1000 * interval),
    }
    address = ensemble.address if scenario.step in CONTENDED_STEPS else address
    command = [*command, scenario.step, address]
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    warm_up_runs = 4 if command[0] == "java" else 1
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        watchdog = Timer(TIMEOUT_SECONDS, process.kill)
        watchdog.start()
        try:
            lines = list(islice(process.stdout, warm_up_runs, warm_up_runs + system.effort.runs))
        finally:
            watchdog.cancel()
            process.kill()
    if len(lines) < system.effort.runs:
        raise RuntimeError(f"{command} failed")
    return median(map(float, lines))
