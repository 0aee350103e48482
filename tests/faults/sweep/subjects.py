"""Prepares the stopped servers whose files are damaged, and classifies each start."""

import json
import subprocess

from harness import wait_for
from harness.files import files_in, restore_files, segments, snapshots
from harness.formats import read_watermarks
from harness.inspection import inspect
from harness.members import MEMBERS, restart, stop
from harness.writers import assert_each_has, contents, missing_from, write_nodes

SMALL_FILES = [
    "snapshotLogBytes=6000",
    "logSegmentBytes=4096",
    "autopurge.snapRetainCount=2",
    "historyRetentionBytes=0",
]
SERVES, REFUSES, NO_VOTE, LOSES = "serves", "refuses", "has no vote", "LOSES WRITES"
# Before each outcome, `covey inspect` must have given one of these pieces of advice.
INSPECT_ADVICE = {
    SERVES: ("The directory is sound", "No write is lost"),
    REFUSES: ("The server refuses to start",),
    NO_VOTE: ("it has no vote", "Start it beside a majority"),
}


class Subject:
    def __init__(self, deployment, log_folder):
        self.deployment = deployment
        self.server = deployment.server(1)
        self.logs = self.server.directory / log_folder
        self.directories = {self.server.data, self.logs}
        self.names = []
        self.copies = []  # Earlier contents of the server's directories.
        self.intact_files = {}

    def files(self):
        return [path for path in self.intact_files if path.parent in self.directories]

    def write_some(self, batches):
        for _ in range(batches):
            self.names += write_nodes(self.server, 7)

    def copy_while_running(self):
        """Waits until the files are quiet, so that they are copied at one moment."""

        def quiet_files():
            try:
                first = files_in(*self.directories)
                last = int(row_of(self.server)["zxid"], 16)
                is_marked = read_watermarks(self.server.data).synced_zxid >= last
                return is_marked and first == files_in(*self.directories) and first
            except FileNotFoundError:
                return None

        self.copies.append(wait_for(quiet_files))

    def finish_writing(self):
        """Writes until the newest segment has an older copy, and writes that no snapshot has."""
        while True:
            self.copy_while_running()
            before = segments(self.logs)[-1], snapshots(self.server.data)
            self.names += write_nodes(self.server, 3)
            self.copy_while_running()
            if before == (segments(self.logs)[-1], snapshots(self.server.data)):
                break
        assert len(segments(self.logs)) >= 3
        assert len(snapshots(self.server.data)) == 2

    def outcome_of(self, *damages):
        """Damages the files, starts the server, and returns the outcome.

        A loss of writes is an outcome. Any other wrong behaviour raises AssertionError.
        """
        restore_files(self.intact_files, *{path.parent for path in self.intact_files})
        for damage in damages:
            damage.apply()
        damaged = files_in(*self.directories)
        _, report = inspect(self.server.data, self.logs)
        try:
            outcome = self.start()
            if outcome in (REFUSES, NO_VOTE):
                assert files_in(*self.directories) == damaged, "the start changed the files"
            if outcome == NO_VOTE:
                self.refill()
        finally:
            for server in self.deployment.servers.values():
                server.kill()
        # `inspect` is not given zoo.cfg, so it cannot know whether myid is right.
        if outcome != LOSES and all(damage.file_kind != "myid" for damage in damages):
            advice = report["advice"]
            was_predicted = any(words in advice for words in INSPECT_ADVICE[outcome])
            assert was_predicted, f"the server {outcome}, but inspect said: {advice}"
        return outcome

    def wait_for_outcome(self, is_waiting):
        """Waits until the server ends, serves, or is known to wait."""

        def outcome():
            if self.server.process.poll() is not None:
                assert self.server.process.returncode in (1, 2), self.server.output()
                assert "invariant" not in self.server.output(), self.server.output()
                return REFUSES
            try:
                if self.server.mode():
                    return LOSES if missing_from(contents(self.server), self.names) else SERVES
            except RuntimeError:  # The server has just ended.
                return None
            return is_waiting() and NO_VOTE

        return wait_for(outcome, every=0.002)


def status_of(server):
    command = ["covey", "status", "--json", "--servers", server.address]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def row_of(server):
    return next(row for row in status_of(server)["servers"] if row["address"] == server.address)


class Standalone(Subject):
    def __init__(self, deployment, log_folder):
        super().__init__(deployment, log_folder)
        for batches in (3, 6, 3):
            deployment.standalone(f"dataLogDir={self.logs}", *SMALL_FILES)
            self.write_some(batches)
            self.copy_while_running()
        self.finish_writing()
        self.server.stop()
        self.intact_files = files_in(*self.directories)

    def start(self):
        restart(self.server)
        return self.wait_for_outcome(is_waiting=lambda: False)


class Member(Subject):
    """A member that starts beside a stale one, while the third, which has every write, is down."""

    def __init__(self, deployment):
        super().__init__(deployment, "data")
        self.intact, self.stale = deployment.server(2), deployment.server(3)
        for batches in (3, 6):
            deployment.ensemble(*SMALL_FILES)
            self.write_some(batches)
            self.copy_while_running()
        assert_each_has([self.stale], self.names)
        self.stale.stop()
        assert_each_has([self.server, self.intact], [])
        self.write_some(3)
        self.finish_writing()
        assert_each_has([self.intact], self.names)
        stop(self.server, self.intact)
        self.intact_files = files_in(*(deployment.server(number).data for number in MEMBERS))

    def start(self):
        def is_waiting():
            if "no vote" not in self.server.output():
                return False
            findings = " ".join(status_of(self.stale)["findings"])
            return "server 1 has lost its data" in findings or "server 1 takes no part" in findings

        restart(self.server, self.stale)
        return self.wait_for_outcome(is_waiting)

    def refill(self):
        assert self.stale.mode() is None, "the stale member serves"
        restart(self.intact)
        assert_each_has([self.server, self.stale], self.names)


SUBJECTS = {
    "standalone": lambda deployment: Standalone(deployment, "data"),
    "dataLogDir": lambda deployment: Standalone(deployment, "logs"),
    "member": Member,
}
