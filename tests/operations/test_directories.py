"""A mix-up of dataDir and dataLogDir is refused with its cause, and undoing it works."""

import shutil

import pytest

from harness.exit_status import DAMAGED
from harness.files import files_in, segments
from harness.members import MEMBERS, stop
from harness.writers import assert_each_has, write_nodes

SMALL_FILES = [
    "snapshotLogBytes=4096",
    "logSegmentBytes=4096",
    "autopurge.snapRetainCount=1",
    "historyRetentionBytes=0",
]


def log_in(directory):
    directory.mkdir(exist_ok=True)
    return f"dataLogDir={directory}"


def assert_refused(cli, deployment, number, settings, cause, *directories):
    """Checks that a start and a recovery with these settings both fail and change nothing."""
    before = files_in(*directories)
    assert cause in deployment.refusal(number, *settings)
    recovery = cli("recover", deployment.server(number).settings, "--yes", status=None)
    assert recovery.returncode != 0
    assert cause in recovery.stderr.decode()
    assert files_in(*directories) == before


@pytest.mark.parametrize("sizes", [[], SMALL_FILES], ids=["young", "purged"])
def test_a_new_log_directory_on_every_member(cli, deployment, sizes):
    servers = deployment.ensemble(*sizes)
    names = write_nodes(servers[0], 150)
    stop(*servers)
    for number, server in deployment.servers.items():
        logs = server.directory / "fast"
        settings = [*deployment.lines(*MEMBERS), log_in(logs)]
        cause = f"but the log is in {server.data}"
        assert_refused(cli, deployment, number, settings, cause, server.data, logs)
        report = cli.json("inspect", server.data, "--log-dir", logs, status=DAMAGED)
        assert cause in report["problems"][-1]
        assert report["advice"] == "The server refuses to start, and changes nothing."
    assert_each_has(deployment.ensemble(*sizes), names)


@pytest.mark.parametrize("size", [1, 3], ids=["standalone", "ensemble"])
def test_mistakes_with_a_separate_log_directory(cli, deployment, size):
    numbers = MEMBERS[:size]
    lines = deployment.lines(*numbers) if size > 1 else []

    def start():
        return [
            deployment.launch(n, *lines, log_in(deployment.server(n).directory / "logs"))
            for n in numbers
        ]

    servers = start()
    assert_each_has(servers, [])
    names = write_nodes(servers[0], 20)
    stop(*servers)
    home, data = servers[0].directory, servers[0].data
    logs, empty = home / "logs", home / "empty"
    empty.mkdir()
    for directory in (logs, empty):
        shutil.copy(data / "myid", directory)

    for mistake, cause in [
        ([], f'was last written in "{logs}"'),
        ([log_in(empty)], f'was last written in "{logs}"'),
        ([f"dataDir={logs}", log_in(data)], "may have been swapped"),
        ([f"dataDir={empty}", log_in(logs)], f"dataDir {empty} has no epochs"),
        ([f"dataDir={logs}"], f"dataDir {logs} has no epochs"),
    ]:
        assert_refused(cli, deployment, 1, [*lines, *mistake], cause, data, logs, empty)

    unmounted = logs.rename(home / "unmounted")
    assert_refused(cli, deployment, 1, [*lines, log_in(logs)], "mount its volume", data, logs)
    unmounted.replace(logs)
    assert_each_has(start(), names)


def test_the_log_of_another_member_is_refused(cli, deployment):
    lines = deployment.lines(*MEMBERS)
    logs = {number: deployment.directory / f"logs-{number}" for number in MEMBERS}
    servers = [deployment.launch(number, *lines, log_in(logs[number])) for number in MEMBERS]
    assert_each_has(servers, [])
    write_nodes(servers[0], 5)
    stop(*servers)
    settings = [*lines, log_in(logs[2])]
    assert_refused(cli, deployment, 1, settings, "is that of server 2", servers[0].data, logs[2])


def test_a_log_that_was_left_behind_by_copying_is_refused(cli, deployment, tmp_path):
    server = deployment.standalone()
    names = write_nodes(server, 5)
    server.stop()
    logs = tmp_path / "logs"
    setting = log_in(logs)
    for segment in segments(server.data):
        shutil.copy(segment, logs)
    names += write_nodes(deployment.standalone(setting), 20)
    server.stop()

    assert_refused(cli, deployment, 1, [], f'was last written in "{logs}"', server.data, logs)
    assert_each_has([deployment.standalone(setting)], names)


def test_the_log_moves_out_and_on_and_back_one_member_at_a_time(deployment):
    servers = deployment.ensemble(*SMALL_FILES)
    names = write_nodes(servers[0], 50)
    for source, target in [("data", "fast"), ("fast", "faster"), ("faster", "data")]:
        for number, server in deployment.servers.items():
            server.stop()
            setting = log_in(server.directory / target)
            for segment in segments(server.directory / source):
                shutil.move(segment, server.directory / target)
            deployment.launch(number, *deployment.lines(*MEMBERS), *SMALL_FILES, setting)
            assert_each_has(servers, names)
            assert " error " not in server.output()
            names += write_nodes(server, 10)
