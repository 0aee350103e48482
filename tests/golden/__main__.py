"""Records the golden files of the `covey` on PATH in a new directory."""

import argparse
import tempfile
from pathlib import Path

from golden.record_files import record_member, record_standalone
from golden.record_frames import record_frames

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("directory", type=Path)
target = parser.parse_args().directory
target.mkdir()
with tempfile.TemporaryDirectory() as scratch:
    record_standalone(Path(scratch, "standalone"), target)
    record_member(Path(scratch, "member"), target)
    record_frames(Path(scratch, "frames"), target / "peer_frames")
