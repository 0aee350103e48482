"""Logs and the systemd unit."""

import configparser
import json
import shlex
import shutil
import socket
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

from harness.ensemble import free_ports

PACKAGING = Path(__file__).resolve().parents[2] / "packaging"
UNIT = PACKAGING / "deb/covey.service"
AWKWARD = 'a "quoted" \\ line\nbreak \x1b[2J \x9b'


def own_settings(directory):
    return [f"-DdataDir={directory}", "-DclientPort=0", "-Dadmin.enableServer=false"]


@pytest.mark.parametrize("last_line", ["stop", "failure"])
def test_a_json_log_has_one_object_on_each_line(cli, tmp_path, last_line):
    settings = [*own_settings(tmp_path / AWKWARD), "-DnoSuchKey=1"]
    if last_line == "failure":
        settings.append("-DtickTime=\udcff")
    server = cli.start("server", "--log-format=json", *settings, stderr=subprocess.PIPE)
    records = []
    for line in server.stderr:
        assert line.decode().rstrip("\n").isprintable()
        records.append(json.loads(line))
        if "Listening" in records[-1]["message"]:
            server.terminate()
    assert server.wait() == (0 if last_line == "stop" else 1)
    assert records[-1]["level"] == ("info" if last_line == "stop" else "error")
    for record in records:
        assert record.keys() == {"time", "level", "message"}
        datetime.strptime(record["time"], "%Y-%m-%dT%H:%M:%S.%fZ")


def start_as_systemd_would(cli, directory, *settings):
    """Returns once the server has said that it is ready."""
    unit = configparser.ConfigParser(strict=False)
    unit.read(UNIT)
    _, *arguments, settings_file = shlex.split(unit["Service"]["ExecStart"])
    assert settings_file == "/etc/covey/zoo.cfg"
    [port] = free_ports(1)
    cli.environment["COVEY_SERVERS"] = f"localhost:{port}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0covey-test-{port}")
        manager.settimeout(30)
        server = cli.start(
            *(*arguments, PACKAGING / "deb/zoo.cfg", *own_settings(directory), *settings),
            f"-DclientPort={port}",
            env={"NOTIFY_SOCKET": f"@covey-test-{port}"},
            stderr=subprocess.PIPE,
        )
        assert manager.recv(100) == b"READY=1"
    socket.create_connection(("localhost", port)).close()
    return server


def test_the_debs_server_serves_once_it_is_ready_and_logs_no_warning(cli, tmp_path):
    server = start_as_systemd_would(cli, tmp_path)
    cli("create", "/a")
    server.terminate()
    assert {line[:3] for line in server.stderr} == {b"<6>"}
    assert server.wait() == 0


def test_the_first_member_is_ready_without_a_quorum(cli, tmp_path):
    (tmp_path / "myid").write_text("1")
    ports = iter(free_ports(6))
    lines = [f"-Dserver.{n}=127.0.0.1:{next(ports)}:{next(ports)}" for n in (1, 2, 3)]
    start_as_systemd_would(cli, tmp_path, *lines)
    cli("ls", "--timeout=100ms", status=6)


def test_systemd_accepts_the_unit_and_finds_it_well_confined(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/usr/bin/covey", shutil.which("covey")))
    for check in (["verify"], ["security", "--offline=true", "--threshold=15"]):
        done = subprocess.run(["systemd-analyze", *check, unit], capture_output=True, check=True)
        assert b"covey" not in done.stderr
