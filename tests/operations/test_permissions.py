"""A server's files are private, unless their directory is set up for a group."""

import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest

from harness import wait_for
from harness.ensemble import free_ports


def serve(cli, volume, prefix, umask):
    """Returns once the server has written a scheduled backup."""
    [port] = free_ports(1)
    cli.environment["COVEY_SERVERS"] = f"localhost:{port}"
    settings = [f"dataDir={volume}/data", f"clientPort={port}", "admin.enableServer=false"]
    settings += [f"backup.directory={volume}/backups", "backup.intervalMs=100"]
    settings += ["backup.retainCount=1"]
    earlier = set(volume.glob("backups/*.backup"))
    server = cli.spawn([*prefix, "server", *(f"-D{each}" for each in settings)], umask=umask)
    wait_for(lambda: set(volume.glob("backups/*.backup")) - earlier)
    return server


def stop(server):
    server.terminate()
    assert server.wait() == 0


@pytest.mark.parametrize(
    ("mode", "umask", "expected"),
    [
        (0o2775, 0o002, {0o770, 0o660}),
        (0o2775, 0o022, {0o700, 0o600}),
        (0o2755, 0o002, {0o700, 0o600}),
        (0o0777, 0o000, {0o700, 0o600}),
    ],
)
def test_only_a_directory_and_a_umask_for_a_group_share_files(cli, tmp_path, mode, umask, expected):
    volume = tmp_path / "volume"
    volume.mkdir()
    volume.chmod(mode)
    server = serve(cli, volume, ["covey"], umask)
    cli("backup", volume / "by-hand", umask=umask)
    stop(server)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in volume.rglob("*")}
    assert modes.pop("by-hand") == 0o600
    assert {each & 0o777 for each in modes.values()} == expected


@pytest.mark.skipif(
    Path("/proc/self/uid_map").read_text().split()[2] == "1" or os.geteuid() != 0,
    reason="only root can take other user ids",
)
def test_a_server_returns_under_another_user_id(cli, tmp_path):
    with tempfile.TemporaryDirectory() as name:  # Other users cannot enter pytest's directories.
        volume = Path(name)
        volume.chmod(0o2775)
        first = serve(cli, tmp_path, ["covey"], 0o077)  # `covey` may be a script that starts it.
        program = shutil.copy(f"/proc/{first.pid}/exe", volume / "covey")
        for user in (40001, 40002):
            prefix = ["setpriv", f"--reuid={user}", "--regid=0", "--clear-groups", program]
            server = serve(cli, volume, prefix, 0o007)
            cli("create", f"/{user}")
            assert "40001" in cli.out("ls", "/")
            stop(server)
        assert {backup.stat().st_uid for backup in volume.glob("backups/*.backup")} == {40002}
