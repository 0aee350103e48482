"""Damage at the end of the log is not taken for a torn write."""

from pathlib import Path

import pytest

from harness import wait_for
from harness.deployment import number_of
from harness.exit_status import DAMAGED
from harness.files import (
    files_in,
    flip,
    halve,
    restore_files,
    segments,
    set_aside,
    used_bytes,
    zero_sector,
)
from harness.formats import read_watermarks
from harness.members import leave_one_behind, restart
from harness.writers import assert_each_has, write_nodes

DAMAGES = {
    "last bit": lambda path: flip(path, used_bytes(path) - 1),
    "last sector": lambda path: zero_sector(path, used_bytes(path) - 1),
    "half": halve,
    "whole file": Path.unlink,
}
each_damage = pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)


@each_damage
def test_a_single_server_refuses_to_start_until_the_file_is_back(cli, deployment, damage):
    names = write_nodes(deployment.standalone(), 10)
    server = deployment.standalone()
    names += write_nodes(server, 50)
    server.stop()
    sound, newest = files_in(server.data), segments(server.data)[-1]
    damage(newest)
    damaged = files_in(server.data)

    report = cli.json("inspect", server.data, status=DAMAGED)
    assert newest.name in report["problems"][-1]
    assert "The server refuses to start." in report["advice"]
    refusal = deployment.refusal(1)
    assert newest.name in refusal
    assert "covey recover --salvage" in refusal
    assert "--salvage" in cli.error("recover", server.settings, "--yes", status=DAMAGED)
    assert files_in(server.data) == damaged

    restore_files(sound, server.data)
    assert_each_has([deployment.standalone()], names)


def test_damage_after_a_kill_is_no_torn_write_once_the_sync_is_recorded(cli, deployment):
    server = deployment.standalone()
    write_nodes(server, 50)
    last = cli.status(server)["servers"][0]["zxid"]
    wait_for(lambda: read_watermarks(server.data).synced_zxid == int(last, 16))
    server.kill()
    DAMAGES["last bit"](segments(server.data)[-1])
    assert f"had been synced up to {last}" in deployment.refusal(1)


@each_damage
def test_a_damaged_member_does_not_vote_for_a_stale_one(cli, deployment, damage):
    intact, damaged, stale, names = leave_one_behind(deployment)
    damage(segments(damaged.data)[-1])
    before = files_in(damaged.data)
    assert "it has no vote" in cli.json("inspect", damaged.data, status=DAMAGED)["advice"]

    restart(damaged, stale)
    cli.wait_for_finding(stale, f"server {number_of(damaged)} has lost its data and cannot vote")
    cli.wait_for_finding(damaged, "because its files are damaged")
    assert (damaged.mode(), stale.mode()) == (None, None)
    assert files_in(damaged.data) == before

    restart(intact)
    assert_each_has([intact, damaged, stale], names)
    wait_for(lambda: cli.status(intact)["health"] == "healthy")
    kept = [path.read_bytes() for path in set_aside(damaged.data)]
    assert kept == [content for path, content in before.items() if path.name.startswith("log.")]


@pytest.mark.parametrize("name", ["watermarks", "epochs", "reserve"])
def test_a_file_without_data_does_not_stop_a_single_server(cli, deployment, name):
    server = deployment.standalone()
    names = write_nodes(server, 10)
    wait_for((server.data / name).exists)
    server.stop()
    (server.data / name).write_bytes(b"rot" * 20)
    assert "refuses" not in cli.json("inspect", server.data, status=None)["advice"]

    assert_each_has([deployment.standalone()], names)
    server.stop()
    assert cli.json("inspect", server.data)["problems"] == []
