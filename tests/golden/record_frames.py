"""Records one frame of each kind that real servers send each other, with the `covey` on PATH."""

import socket
import struct
import subprocess
from contextlib import closing, suppress

from golden.record_files import run_command
from golden.sessions import ExtendedSession, log_in
from harness import wait_for
from harness.ensemble import Ensemble, covey
from harness.relay import Relays
from harness.wire import OPEN_ACL, Long, Op, Reader, encode

# These words name the recorded files, so they stay as release 0.1.0 had them.
ACTIVITIES = ("looking", "following", "campaigning", "leading", "stalled")
TO_LEADER = ("join", "ack", "confirm", "forward")
TO_FOLLOWER = ("found", "sync", "snapshot_part", "proposal", "progress", "confirmed")
REQUESTS = ("write", "session", "renewal", "expiry", "handover", "reconfig")
SETTINGS = (
    "-DreconfigEnabled=true",
    "-DhistoryBytes=0",
    "-DlogSegmentBytes=4096",
    "-Dautopurge.snapRetainCount=1",
)


def kind_of(frame):
    """Names a frame by the tags in it."""
    if frame.startswith(b"CVYP"):
        return "hello"
    if frame[0] == 1:
        return "checkpoints"
    if frame[1] == 0:
        activity, transferee = struct.unpack_from(">B13xi", frame, 40)
        return "status_" + (ACTIVITIES[activity] if transferee == -1 else "resigned")
    kind = (TO_LEADER if frame[1] == 1 else TO_FOLLOWER)[frame[6]]
    if kind == "forward":
        return f"forward_{REQUESTS[frame[11]]}"
    if kind == "sync":
        return "sync_by_snapshot" if frame[7] else "sync_by_log"
    return "snapshot_end" if kind == "snapshot_part" and frame[15:19] == bytes(4) else kind


class Tap:
    """A socket that keeps what is received through it."""

    def __init__(self, source, received):
        self._source, self._received = source, received

    def recv(self, size):
        chunk = self._source.recv(size)
        self._received.extend(chunk)
        return chunk


class RecordingRelays(Relays):
    def __init__(self):
        super().__init__()
        self._streams = []

    def _carry(self, flow, source, sink):
        self._streams.append(received := bytearray())
        super()._carry(flow, Tap(source, received), sink)

    def frames(self):
        for stream in self._streams:
            reader = Reader(bytes(stream))
            with suppress(struct.error):
                while True:
                    yield reader.buffer()

    def has(self, kind):
        return kind in map(kind_of, self.frames())


def route_through(relays, servers):
    """Each server listens on 127.0.0.1, and is known to the others by a relay's port."""
    for number, server in enumerate(servers, 1):
        relay = relays.open(None, number, server.quorum_address)
        for other in servers:
            if other is not server:
                file = other.settings
                file.write_text(file.read_text().replace(server.quorum_address, relay))


def record_frames(scratch, target):
    running = Ensemble(covey(*SETTINGS), scratch)
    leader, second, third = running.servers
    launcher, control = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with closing(RecordingRelays()) as relays, launcher, control:
        route_through(relays, running.servers)
        command = covey(*SETTINGS, "--control-socket", str(control.fileno()))
        third.process = subprocess.Popen([*command, third.settings], pass_fds=[control.fileno()])
        with running:
            run_command(third, "members", "lead", 1)
            with ExtendedSession(third.address) as session:
                log_in(session, "ann:secret")
                for serial, data in enumerate([bytes(5000), bytes(5000), b""], 1):
                    session.write(serial, Op.CREATE, f"/filler{serial}", data, OPEN_ACL, 1)
                session.call(Op.SYNC, "/")
                wait_for(lambda: relays.has("forward_renewal"))
                launcher.send(encode(Long(1)) + b"\2" + encode(Long(session.id)))
                launcher.recv(1024)
            run_command(leader, "backup", scratch / "backup")
            second.stop()
            second.wipe()
            running.start()
            with ExtendedSession(third.address) as session:
                log_in(session, "ann:secret")
                session.write(1, Op.CREATE2, "/golden", b"frame", OPEN_ACL, 0)
            run_command(third, "members", "lead", 2)
            run_command(third, "members", "remove", 1)
        save_frames(list(relays.frames()), target)


def save_frames(frames, target):
    """Saves the frame of each kind with the most nonzero bytes, since it tests the most fields."""
    target.mkdir()
    wanted = [frame for frame in frames if is_wanted(frame)]
    for frame in sorted(wanted, key=lambda frame: len(frame) - frame.count(0)):
        (target / kind_of(frame)).write_bytes(frame)


def is_wanted(frame):
    kind = kind_of(frame)
    if kind == "hello":
        return struct.unpack_from(">ii", frame, 8) == (3, 1)
    return b"/golden" in frame or kind not in ("proposal", "forward_write")
