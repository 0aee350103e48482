"""Podman builds the image from the deb in dist/, and runs it. `make test-container` prepares both.

Each container has no network, or joins a network namespace that the test has made.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import wait_for

CHECKOUT = Path(__file__).resolve().parents[2]
BASE = CHECKOUT / "build/container/base.tar"
NAMES = [f"--add-host=zoo{n}:10.77.0.{n}" for n in (1, 2, 3)]
# Podman's default limits may be above this machine's.
LIMITS = ["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]
CONFINED = ["--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"]


class Podman:
    """Podman, with storage of its own."""

    def __init__(self, directory):
        storage = [f"--{name}={directory}/{name}" for name in ("root", "runroot", "tmpdir")]
        self.command = ["podman", *storage, "--runtime=runc", "--cgroup-manager=cgroupfs"]

    def __call__(self, *arguments, status=0):
        done = subprocess.run(
            [*self.command, *arguments], capture_output=True, text=True, timeout=110, check=False
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    def start(self, name, *options, host=None, command=(), **variables):
        network = [f"--network=ns:/proc/{host.pid}/ns/net", *NAMES] if host else ["--network=none"]
        environment = [f"--env={name}={value}" for name, value in variables.items()]
        options = [*LIMITS, *CONFINED, *network, *environment, *options]
        self("run", "--detach", f"--name={name}", *options, "covey", *command)

    def covey(self, name, *arguments, **options):
        return self("exec", name, "covey", *arguments, **options).stdout

    def remove(self, name):
        self("stop", name)
        assert self("wait", name).stdout == "0\n"
        self("rm", "--volumes", name)


@pytest.fixture(scope="module")
def engine():
    with tempfile.TemporaryDirectory() as directory:  # Podman needs a short path.
        podman = Podman(directory)
        podman("import", BASE, "localhost/base")
        dockerfile = CHECKOUT / "packaging/container/Dockerfile"
        options = ["--format=docker", "--network=none", "--pull=never", *LIMITS, "--tag=covey"]
        podman("build", *options, "--build-arg=BASE=localhost/base", "--file", dockerfile, CHECKOUT)
        yield podman


@pytest.fixture
def podman(engine):
    yield engine
    engine("rm", "--all", "--force", "--time=0")
    engine("volume", "rm", "--all")


def test_it_runs_unprivileged_passes_its_health_check_and_keeps_its_volume(podman):
    podman.start("one", "--volume=data:/var/lib/covey")
    podman.covey("one", "create", "/a", "b")
    podman("healthcheck", "run", "one")
    assert podman("exec", "one", "id", "-u").stdout == "2181\n"
    assert (
        "Boost" in podman("exec", "one", "cat", "/usr/share/doc/covey/THIRD_PARTY_NOTICES").stdout
    )
    podman.remove("one")
    podman.start("one", "--volume=data:/var/lib/covey")
    assert podman.covey("one", "get", "/a") == "b"


@pytest.mark.parametrize("key_is_in_a_file", [False, True])
def test_three_containers_form_one_ensemble(podman, network, tmp_path, key_is_in_a_file):
    key = "5a" * 32
    (tmp_path / "key").write_text(key)
    (tmp_path / "key").chmod(0o444)  # This is the mode of Swarm's secrets.

    def start(n):
        # With the official image, a server's own line often has 0.0.0.0.
        hosts = {m: "0.0.0.0" if m == n and key_is_in_a_file else f"zoo{m}" for m in (1, 2, 3)}
        ports = "2888:3888;2181" if key_is_in_a_file else "2888:3888"
        servers = " ".join(f"server.{m}={host}:{ports}" for m, host in hosts.items())
        secret = f"--volume={tmp_path}/key:/run/secrets/quorum.key:ro"
        options = [f"--volume=data{n}:/data", f"--volume=log{n}:/datalog"]
        options.append(secret if key_is_in_a_file else f"--env=COVEY_QUORUM_KEY={key}")
        podman.start(f"zoo{n}", *options, host=network[n], ZOO_MY_ID=n, ZOO_SERVERS=servers)

    def roles():
        status = json.loads(podman.covey("zoo2", "status", "--json", status=None) or "{}")
        return sorted(str(server["role"]) for server in status.get("servers", []))

    start(1)
    podman.covey("zoo1", "create", "/alone", "--timeout=1s", status=6)
    start(2)
    start(3)
    wait_for(lambda: roles() == ["follower", "follower", "leader"], every=0.5)

    # A lock that one server has granted, the others refuse.
    podman("exec", "--detach", "zoo1", "covey", "lock", "/lock", "--", "sleep", "100")
    wait_for(lambda: podman.covey("zoo3", "ls", "/lock", status=None), every=0.5)
    attempt = ["lock", "--timeout=0", "/lock", "--", "echo", "granted"]
    for other in ("zoo2", "zoo3"):
        assert podman.covey(other, *attempt, status=124) == ""
    assert (
        podman.covey("zoo2", *(word.replace("/lock", "/free") for word in attempt)) == "granted\n"
    )

    network[0].run("covey", "create", "/a", "b", "--servers=10.77.0.3", check=True)
    for n in (1, 2, 3):
        podman.remove(f"zoo{n}")
    for n in (1, 2, 3):
        start(n)
    assert podman.covey("zoo1", "get", "/a") == "b"


def test_the_official_images_file_and_command_work(podman, network, tmp_path):
    (tmp_path / "zoo.cfg").write_text("dataDir=/data\r\ndataLogDir=/datalog\r\nclientPort=2182\r\n")
    options = [f"--volume={tmp_path}/zoo.cfg:/conf/zoo.cfg:ro", "--volume=data:/data"]
    options.append("--volume=log:/datalog")
    podman.start("one", *options, host=network[1], command=["zkServer.sh", "start-foreground"])
    network[0].run("covey", "create", "/a", "--servers=10.77.0.1:2182", check=True)


def test_an_id_without_servers_does_not_run_alone(podman):
    podman.start("one", ZOO_MY_ID=1)
    assert podman("wait", "one").stdout == "1\n"
    assert "would run alone" in podman("logs", "one").stderr


def test_the_volume_outlives_a_change_of_user_id(podman, tmp_path):
    volume = tmp_path / "volume"
    volume.mkdir()
    volume.chmod(0o2775)  # This is what Kubernetes makes of a volume for its fsGroup.
    for user in (40001, 40002):
        podman.start("one", f"--volume={volume}:/var/lib/covey", f"--user={user}:0")
        podman.covey("one", "create", f"/{user}")
        assert "40001" in podman.covey("one", "ls", "/")
        podman.remove("one")
    assert [path for path in volume.rglob("*") if path.stat().st_mode & 0o007] == []
