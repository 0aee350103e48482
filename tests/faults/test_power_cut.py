"""What a power cut leaves is never taken for damage.

A server is killed under load. Then the writes that it had not synced are torn, as a disk may tear
them.
"""

import os
from functools import partial
from random import Random, randrange

import pytest

from harness import wait_for
from harness.deployment import number_of
from harness.ensemble import covey
from harness.files import SECTOR, overwrite, segments, set_aside, snapshots
from harness.formats import SLOT_BYTES, has_padding, read_watermarks, records
from harness.inspection import inspect
from harness.members import restart
from harness.slow_disk import slow_syncs
from harness.writers import Writers, assert_each_has

SMALL_FILES = ["snapshotLogBytes=32768", "logSegmentBytes=65536"]
ROUNDS = int(os.environ.get("POWER_CUTS", "20"))


@pytest.fixture
def random():
    seed = int(os.environ.get("SEED", randrange(2**32)))
    print(f"SEED={seed} repeats the choices.")
    return Random(seed)


def tear(segment, start, end, random):
    """Zeroes random sectors between these offsets, and everything after them."""
    size = segment.stat().st_size
    overwrite(segment, end, bytes(size - end))
    chance = random.choice([0.1, 0.5, 1])
    for sector in range(start - start % SECTOR, end, SECTOR):
        if random.random() < chance:
            first = max(sector, start)
            overwrite(segment, first, bytes(min(sector + SECTOR, size) - first))
    if random.random() < 0.4:
        os.truncate(segment, random.randint(start, end))


def tear_log(directory, durable_zxid, random):
    """Leaves the log as a power cut just after a random record's write could have left it.

    Returns the last zxid that is then surely on disk, or None if the log was left alone.
    """
    segment = segments(directory)[-1]
    whole = list(records(segment))
    later = [record for record in whole if record.last_zxid > durable_zxid]
    if not later:
        return None
    newest = random.choice(later)
    start = max(newest.synced, later[0].start)
    tear(segment, start, newest.end, random)
    base = int(segment.name.rpartition(".")[2], 16)
    return max([base, *(record.last_zxid for record in whole if record.end <= start)])


def tear_other_files(data, logs, random):
    if random.random() < 0.5:  # The next write of the watermarks goes to the older slot.
        marks = read_watermarks(data)
        overwrite(data / "watermarks", SLOT_BYTES - marks.offset, random.randbytes(SECTOR))
    for whole in [data / "epochs", data / "watermarks", *snapshots(data)[-1:], segments(logs)[-1]]:
        if random.random() < 0.3:
            content = whole.read_bytes()
            draft = whole.with_name(f"{whole.name}.draft")
            draft.write_bytes(content[: random.randint(0, len(content))])


def assert_starts_as_sound(server, logs):
    status, report = inspect(server.data, logs)
    assert (status, report["problems"]) == (0, [])
    restart(server)


def assert_saw_no_damage(server, logs):
    assert " error " not in server.output()
    assert set_aside(server.data) + set_aside(logs) == []


@pytest.mark.parametrize("log_folder", ["data", "logs"])
def test_a_single_server(deployment, random, log_folder):
    logs = deployment.server(1).directory / log_folder
    server = deployment.standalone(f"dataLogDir={logs}", *SMALL_FILES)
    kept, torn_writes = [], 0
    for _ in range(ROUNDS):
        with Writers([server, server]) as writers:
            writers.wait_for_more(random.randrange(20, 200))
            server.kill()
        durable = tear_log(logs, read_watermarks(server.data).synced_zxid, random)
        tear_other_files(server.data, logs, random)
        # Only a synced write is acknowledged, so the later ones count as unacknowledged.
        kept += [name for name, zxid in writers.zxids.items() if durable is None or zxid <= durable]

        assert_starts_as_sound(server, logs)
        assert_each_has([server], kept)
        assert_saw_no_damage(server, logs)
        torn_writes += "dropped an unfinished write" in server.output()
    print(f"{torn_writes} of {ROUNDS} starts dropped an unfinished write.")
    assert torn_writes > 0


def test_a_server_whose_syncs_overlap(deployment, random):
    command = [*slow_syncs(deployment.directory), *covey()]
    kept = []
    for _ in range(ROUNDS // 5):
        server = deployment.standalone(command=command)
        with Writers([server] * 4) as writers:
            wait_for(partial(has_padding, segments(server.data)[-1]))
            writers.wait_for_more(random.randrange(20, 200))
            server.kill()
        durable = tear_log(server.data, read_watermarks(server.data).synced_zxid, random)
        kept += [name for name, zxid in writers.zxids.items() if durable is None or zxid <= durable]

        assert_starts_as_sound(server, server.data)
        assert_each_has([server], kept)
        assert_saw_no_damage(server, server.data)


def test_each_member_of_an_ensemble(deployment, random):
    servers = deployment.ensemble(*SMALL_FILES)
    acknowledged = []
    for _ in range(ROUNDS // 2):
        with Writers(servers) as writers:
            writers.wait_for_more(random.randrange(20, 200))
            for server in servers:
                server.process.kill()
        acknowledged += writers.acknowledged
        for server in servers:
            server.kill()

        # A member's disk holds at least what it has reported to its peers, who may rely on that.
        torn, *others = random.sample(servers, 3)
        seen = [read_watermarks(other.data).peers.get(number_of(torn), 0) for other in others]
        known = [int(inspect(each.data, each.data)[1]["committed_zxid"], 16) for each in servers]
        own = read_watermarks(torn.data).synced_zxid
        tear_log(torn.data, max(own, *seen, *known, *writers.zxids.values()), random)
        for server in servers:
            tear_other_files(server.data, server.data, random)

        for server in (torn, others[0]):
            assert_starts_as_sound(server, server.data)
        wait_for(torn.mode)  # Two servers form a quorum, so the torn one has kept its vote.
        assert_starts_as_sound(others[1], others[1].data)
        assert_each_has(servers, acknowledged)
        for server in servers:
            assert_saw_no_damage(server, server.data)
