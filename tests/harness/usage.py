"""What a running process uses, and what a server says of itself."""

import os
import re
from pathlib import Path

from harness.wire import four_letter_word


def resident_mib(pid: int, field: str = "VmRSS") -> float:
    """With the field VmHWM, the most since the start or since forget_peak()."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def forget_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def metric(address: str, name: str) -> int | None:
    """A figure from `mntr`, without its prefix. None while the server is not serving."""
    found = re.search(rf"^zk_{name}\t(\d+)", four_letter_word(address, "mntr"), re.MULTILINE)
    return found and int(found[1])
