"""A server's files, and ways to damage them."""

import os
from pathlib import Path

SECTOR = 512


def files_in(*directories: Path) -> dict[Path, bytes]:
    return {
        path: path.read_bytes()
        for directory in directories
        for path in sorted(directory.rglob("*"))
        if path.is_file()
    }


def restore_files(files: dict[Path, bytes], *directories: Path) -> None:
    """Makes the directories hold exactly the files that `files_in` returned earlier."""
    for directory in directories:
        for path in directory.iterdir():
            if path not in files:
                path.unlink()
    for path, content in files.items():
        if path.parent in directories and not (path.exists() and path.read_bytes() == content):
            path.write_bytes(content)


def segments(directory: Path) -> list[Path]:
    """Lists the log segments from oldest to newest."""
    return sorted(directory.glob(f"log.{'?' * 16}.{'?' * 16}"))


def snapshots(directory: Path) -> list[Path]:
    """Lists the snapshots from oldest to newest."""
    return sorted(directory.glob(f"snapshot.{'?' * 16}"))


def set_aside(directory: Path) -> list[Path]:
    """Lists the files that a server has renamed because they were damaged."""
    return sorted(directory.glob("*.damaged"))


def used_bytes(path: Path) -> int:
    """Returns the file's size without the zeros that were preallocated at its end."""
    return len(path.read_bytes().rstrip(b"\0"))


def overwrite(path: Path, offset: int, content: bytes) -> None:
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def flip(path: Path, offset: int, bit: int = 0) -> None:
    overwrite(path, offset, bytes([path.read_bytes()[offset] ^ 1 << bit]))


def zero_sector(path: Path, offset: int) -> None:
    """Zeroes the sector that holds this offset."""
    start = offset - offset % SECTOR
    overwrite(path, start, bytes(min(SECTOR, path.stat().st_size - start)))


def halve(path: Path) -> None:
    os.truncate(path, used_bytes(path) // 2)
