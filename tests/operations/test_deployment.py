"""Logs, the systemd unit, and the container's files. No container engine or cluster is needed."""

import configparser
import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
import yaml

from harness import wait_for
from harness.ensemble import free_ports

PACKAGING = Path(__file__).resolve().parents[2] / "packaging"
UNIT = PACKAGING / "deb/covey.service"
CONTAINER = PACKAGING / "container"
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


def test_the_manifest_fits_the_schemas_of_kubernetes():
    manifest = CONTAINER / "kubernetes.yaml"
    report = subprocess.check_output(["kubernetes-validate", "--strict", manifest], text=True)
    assert report.count(" passed for ") == 5


class Container:
    """The image's entry point, with a network, an /etc and a volume of its own."""

    def __init__(self, host, address, root, settings, hosts=""):
        self.host, self.address, self.root, self.process = host, address, root, None
        (root / "etc/covey").mkdir(parents=True)
        (root / "lib/covey/lost+found").mkdir(parents=True)
        (root / "etc/hosts").write_text(f"127.0.0.1 localhost\n{hosts}")
        (root / "etc/nsswitch.conf").write_text("hosts: files\n")
        (root / "etc/covey/zoo.cfg").write_text(settings)

    def command(self, *command):
        script = 'mount --bind "$0/etc" /etc && mount --bind "$0/lib" /var/lib && exec "$@"'
        return [*self.host.enter, "unshare", "--mount", "sh", "-c", script, self.root, *command]

    def start(self, cli, arguments, **environment):
        [entry] = instruction("ENTRYPOINT")
        self.process = cli.spawn(self.command(CONTAINER / entry, *arguments), env=environment)

    def run(self, *command):
        return subprocess.check_output(self.command(*command), text=True, timeout=30)


def instruction(name):
    dockerfile = (CONTAINER / "Dockerfile").read_text()
    return json.loads(re.search(rf"^{name} (.*)", dockerfile, re.MULTILINE)[1])


def passes(node, url):
    program = f"import urllib.request as r; r.build_opener(r.ProxyHandler({{}})).open({url!r})"
    return node.run(sys.executable, "-c", program, capture_output=True).returncode == 0


def test_the_images_own_command_serves_other_hosts(cli, network, tmp_path):
    container = Container(network[1], "10.77.0.1", tmp_path, (CONTAINER / "zoo.cfg").read_text())
    container.start(cli, instruction("CMD"))
    container.run(*instruction("HEALTHCHECK CMD"))
    network[0].run("covey", "create", "/a", "--servers", container.address, check=True)


def test_the_stateful_set_forms_an_ensemble_and_its_probes_are_accurate(cli, network, tmp_path):
    objects = {
        o["kind"]: o for o in yaml.safe_load_all((CONTAINER / "kubernetes.yaml").read_text())
    }
    stateful_set = objects["StatefulSet"]["spec"]
    [spec] = stateful_set["template"]["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in spec["ports"]}
    addresses = [f"10.77.0.{n + 1}" for n in range(stateful_set["replicas"])]
    hosts = "".join(
        f"{a} covey-{n}.{stateful_set['serviceName']}\n" for n, a in enumerate(addresses)
    )
    settings = objects["ConfigMap"]["data"]["zoo.cfg"]
    cli("keygen", tmp_path / "quorum.key")
    pods = []
    for n, address in enumerate(addresses):
        pods.append(Container(network[n + 1], address, tmp_path / str(n), settings, hosts))
        shutil.copy(tmp_path / "quorum.key", pods[n].root / "etc/covey")

    def start(n, ordinal):
        pods[n].start(cli, spec["args"], **{spec["env"][0]["name"]: str(ordinal)})

    def probe(n, kind):
        get = spec[f"{kind}Probe"]["httpGet"]
        return passes(network[0], f"http://{addresses[n]}:{ports[get['port']]}{get['path']}")

    start(0, 0)
    wait_for(lambda: probe(0, "startup"))
    assert probe(0, "liveness")
    assert not probe(0, "readiness")
    start(1, 1)
    start(2, 2)
    wait_for(lambda: all(probe(n, "readiness") for n in range(3)))
    network[0].run("covey", "create", "/a", "b", "--servers", addresses[1], check=True)
    pods[0].run("covey", "members", "lead", "1")

    pods[2].process.terminate()
    assert pods[2].process.wait() == 0
    start(2, 1)
    assert pods[2].process.wait() == 1  # The volume belongs to another pod.
    start(2, 2)
    wait_for(lambda: probe(2, "readiness"))
    assert pods[2].run("covey", "get", "/a") == "b"
