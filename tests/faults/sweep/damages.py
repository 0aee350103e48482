"""The ways in which one file is damaged."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.files import SECTOR, flip, used_bytes, zero_sector
from harness.formats import records

# This many offsets in a file are chosen at random, besides its first and last few bytes.
RANDOM_OFFSETS = 8


@dataclass(frozen=True)
class Damage:
    path: Path
    kind: str
    detail: str
    apply: Callable[[], object]

    @property
    def file_kind(self):
        return self.path.name.partition(".")[0]

    def __str__(self):
        return f"{self.path.name} {self.kind} {self.detail}".strip()


def offsets_in(path, random):
    used = used_bytes(path)
    edges = {0, 4, 12, 20, used - 2, used - 1}
    chosen = edges | {random.randrange(used) for _ in range(RANDOM_OFFSETS if used else 0)}
    return sorted(offset for offset in chosen if 0 <= offset < used)


def record_ends(path):
    """Returns some record boundaries. A log that is cut there has no broken record to show it."""
    if not path.name.startswith("log."):
        return []
    starts = [record.start for record in records(path)]
    return starts[:1] + starts[1:][-3:]


def older_contents(path, copies):
    """Returns earlier contents of the file, and those of the previous file of its kind."""
    kind = path.name.partition(".")[0]
    before = sorted(other for other in path.parent.glob(f"{kind}.*") if other < path)
    contents = [copy[path] for copy in copies if path in copy]
    contents += [other.read_bytes() for other in before[-1:]]
    return [content for content in dict.fromkeys(contents) if content != path.read_bytes()]


def damages_of(path, copies, random):
    """`copies` are earlier states of the server's directories."""
    yield Damage(path, "deleted", "", path.unlink)
    yield Damage(path, "emptied", "", partial(os.truncate, path, 0))
    for size in sorted({*offsets_in(path, random), *record_ends(path)} - {0}):
        yield Damage(path, "cut", f"to {size} bytes", partial(os.truncate, path, size))
    for offset in range(0, used_bytes(path), SECTOR):
        yield Damage(path, "zeroed", f"at byte {offset}", partial(zero_sector, path, offset))
    for offset in offsets_in(path, random):
        bit = random.randrange(8)
        detail = f"at bit {bit} of byte {offset}"
        yield Damage(path, "flipped", detail, partial(flip, path, offset, bit))
    for number, content in enumerate(older_contents(path, copies), 1):
        yield Damage(path, "older", f"(copy {number})", partial(path.write_bytes, content))
