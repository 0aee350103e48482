"""Measures a process's memory, descriptors and CPU time, and reads a server's metrics."""

import ctypes
import os
import re
import resource
import time
from pathlib import Path

from harness.wire import four_letter_word


def resident_mib(pid: int, field: str = "VmRSS") -> float:
    """The field VmHWM gives the peak since the process started, or since reset_peak_memory()."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def reset_peak_memory(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def raise_descriptor_limit() -> None:
    """Raises the limit of this process, and of those that it starts."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def loop_seconds(pid: int) -> float:
    """Returns the CPU time of a server's main thread, which runs its loop."""
    return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]) / 1e9


def processor_seconds(pid: int) -> float:
    """Reads the process's CPU clock, which is far finer than the ticks in /proc."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value)


def metric(address: str, name: str) -> int | None:
    """Returns zk_NAME from `mntr`, or None while the server is not serving."""
    found = re.search(rf"^zk_{name}\t(\d+)", four_letter_word(address, "mntr"), re.MULTILINE)
    return found and int(found[1])
