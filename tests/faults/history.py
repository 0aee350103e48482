"""Calls on versioned registers, in the form that checker/main.go gives to Porcupine."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from harness.compilers import CHECKOUT

CHECKER = CHECKOUT / "build" / "faults" / "checker"
ANY_VERSION = -1


@dataclass
class Call:
    kind: str
    value: str = ""
    version: int = 0
    outcome: str = "ok"
    expected: int = ANY_VERSION
    began: int = 0
    ended: int = 0
    client: int = 0
    key: int = 0

    def line(self) -> str:
        return json.dumps(vars(self)) + "\n"


def save(path: Path, calls: Iterable[Call]) -> Path:
    path.write_text("".join(call.line() for call in calls))
    return path


def check(path: Path) -> tuple[bool, str]:
    """Returns whether the history is linearizable, and what the checker printed."""
    if not CHECKER.exists():
        raise FileNotFoundError(f"{CHECKER} is missing: run `make checker`")
    result = subprocess.run([CHECKER, path], stdout=subprocess.PIPE, text=True, check=False)
    assert result.returncode in (0, 1), result.stdout
    return result.returncode == 0, result.stdout.strip()


def with_one_stale_read(path: Path) -> list[Call]:
    """Returns one register's calls, with a read changed so that it misses an acknowledged write."""
    with path.open() as lines:
        calls = [Call(**json.loads(line)) for line in islice(lines, 20_000)]
    writes = {(c.key, c.version): c for c in calls if (c.kind, c.outcome) == ("write", "ok")}
    for read in (call for call in calls if call.kind == "read"):
        older, newer = (writes.get((read.key, read.version - back)) for back in (1, 0))
        if older and newer and newer.ended < read.began:
            stale = replace(read, value=older.value, version=older.version)
            return [stale if call is read else call for call in calls if call.key == read.key]
    raise LookupError("no read came after two writes")
