"""Makes a server's syncs as slow as those of a network disk."""

import subprocess
from pathlib import Path

NETWORK_DISK_SYNC_US = 1500


def slow_syncs(
    directory: Path, microseconds: int = NETWORK_DISK_SYNC_US, only_while: Path | None = None
) -> list[str]:
    """Builds slow_disk.c in the directory, and returns the words to put before a server's command.

    With `only_while`, syncs are slow only while that file exists.
    """
    library = directory / "slow_disk.so"
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, Path(__file__).with_suffix(".c"), "-o", library], check=True)
    words = ["env", f"LD_PRELOAD={library}", f"SLOW_SYNC_US={microseconds}"]
    return [*words, f"SLOW_SYNC_WHILE={only_while}"] if only_while else words
