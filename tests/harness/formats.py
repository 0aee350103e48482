"""Enough of the layouts in core/storage/README.md to damage a file at a chosen place."""

import ctypes
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from harness.wire import Reader

BLOCK_HEADER = struct.Struct(">IQ")
RECORD_HEADER = struct.Struct(">QQQI")
SLOT_BYTES = 4096
PAGE_BYTES = 4096


def checksum(content: bytes, offset: int) -> int:
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    xxh3.restype = ctypes.c_uint64
    return xxh3(content, ctypes.c_size_t(len(content)), ctypes.c_uint64(offset))


def block_at(file: bytes, offset: int) -> bytes:
    size, expected = BLOCK_HEADER.unpack_from(file, offset)
    content = file[offset + BLOCK_HEADER.size :][:size]
    if checksum(content, offset) != expected:
        raise ValueError(f"the block at byte {offset} is not whole")
    return content


def replace_in_blocks(path: Path, old: bytes, new: bytes) -> None:
    """Changes a file's contents and repairs its checksums, as a bug or bad memory would."""
    file, changed = path.read_bytes(), b""
    assert old in file
    assert len(old) == len(new)
    while len(changed) < len(file):
        content = block_at(file, len(changed)).replace(old, new)
        changed += BLOCK_HEADER.pack(len(content), checksum(content, len(changed))) + content
    path.write_bytes(changed)


class Record(NamedTuple):
    start: int
    end: int
    synced: int  # The segment was on disk up to this offset when the record was written.
    last_zxid: int


def records(segment: Path) -> Iterator[Record]:
    """Yields the segment's records, and stops at the first that is damaged or incomplete."""
    file = segment.read_bytes()
    start = BLOCK_HEADER.size + len(block_at(file, 0))
    last_zxid = int(segment.name.split(".")[2], 16)
    while record := (
        _record_at(file, start, last_zxid)
        or _record_at(file, start + -start % PAGE_BYTES, last_zxid)  # Padding may come first.
    ):
        yield record
        start, last_zxid = record.end, record.last_zxid


def has_padding(segment: Path) -> bool:
    return any(later.start > earlier.end for earlier, later in pairwise(records(segment)))


def _record_at(file: bytes, start: int, previous_zxid: int) -> Record | None:
    if start + RECORD_HEADER.size > len(file):
        return None
    _, expected, synced, size = RECORD_HEADER.unpack_from(file, start)
    end = start + RECORD_HEADER.size + size
    if checksum(file[start + 16 : end], start) != expected:
        return None
    previous, last = struct.unpack_from(">QQ", file, start + RECORD_HEADER.size)
    return Record(start, end, synced, last) if previous == previous_zxid else None


class Watermarks(NamedTuple):
    writes: int
    offset: int  # The offset of the slot in the file.
    synced_zxid: int
    peers: dict[int, int]  # The highest zxid that each peer is known to have reached.


def read_watermarks(directory: Path) -> Watermarks:
    """Decodes the newest slot whose checksum is right."""
    file, slots = (directory / "watermarks").read_bytes(), []
    for offset in (0, SLOT_BYTES):
        with suppress(ValueError):
            slots.append(_decode_slot(Reader(block_at(file, offset)), offset))
    return max(slots, key=lambda slot: slot.writes)


def _decode_slot(slot: Reader, offset: int) -> Watermarks:
    _kind, _version, writes = slot.unpack("IIQ")
    slot.unpack("I?" + "QIII??Q" + "I")  # The owner, the epochs and the feature level.
    slot.unpack("QQQ" + "QIQ")  # The newest segment's header.
    synced, _committed = slot.unpack("QQ")
    slot.buffer()  # The log's location.
    peers = slot.vector(lambda: slot.unpack("IIQ"))
    return Watermarks(writes, offset, synced, {peer: zxid for peer, _epoch, zxid in peers})
