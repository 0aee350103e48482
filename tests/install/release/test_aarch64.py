"""The aarch64 packages work under qemu-user, and share data and ensembles with x86-64's."""

import random
import zipfile

import pytest
from platforms import (
    DEBIAN_AARCH64,
    ISOLATE,
    OLD_AARCH64,
    OLD_X86_64,
    TOOLCHAIN,
    first_block,
    released,
    run,
)

from harness import wait_for

JAVA = TOOLCHAIN / "aarch64/debian/usr/lib/jvm/java-17-openjdk-arm64/bin/java"
# Bytes above 127 matter, because `char` is signed on x86-64 and unsigned on aarch64.
NAMES = ["a", "z", "é", "日本", *(f"node-{number}" for number in range(100))]
SMALL_LOG = "snapshotLogBytes=65536"  # There is then a snapshot as well as a log.


@pytest.fixture
def commands(tmp_path):
    """Gives the server command of each architecture's tarball."""
    return {
        platform.architecture: [str(platform.command_from_tarball(tmp_path)), "server"]
        for platform in (OLD_X86_64, OLD_AARCH64)
    }


def write_nodes(client, parent):
    seeded = random.Random(parent)
    for name in NAMES:
        client.create(f"{parent}/{name}", seeded.randbytes(seeded.randrange(3000)), makepath=True)


def read_nodes(client, parent):
    client.sync(parent)
    nodes = [(name, client.get(f"{parent}/{name}")) for name in client.get_children(parent)]
    assert len(nodes) == len(NAMES)
    return sorted(nodes)


@pytest.mark.parametrize("package", ["tarball", "deb"])
def test_the_command_starts_a_cluster_and_takes_a_lock(package, deployment, tmp_path):
    if package == "deb":
        run("dpkg-deb", "--extract", released("*_arm64.deb"), tmp_path)
        covey = DEBIAN_AARCH64.wrap(tmp_path / "usr/bin/covey")
    else:
        covey = OLD_AARCH64.command_from_tarball(tmp_path)
    settings = [*deployment.lines(1, 2, 3), deployment.key_setting()]
    servers = [deployment.launch(n, *settings, command=[str(covey), "server"]) for n in (1, 2, 3)]
    deployment.leader()
    addresses = ",".join(server.address for server in servers)
    assert run(covey, "lock", "--servers", addresses, "/job", "--", "echo", "held") == "held\n"


def test_the_jar_runs_the_guides_program(tmp_path):
    jar = released("covey-*[0-9].jar")
    with zipfile.ZipFile(jar) as archive:
        archive.extract("io/covey/linux-aarch64/covey", tmp_path)
    server = tmp_path / "io/covey/linux-aarch64/covey"
    server.chmod(0o755)
    # The kernel cannot start the jar's own copy of the server, so the launcher gets a script.
    builder = f'builder().executable(java.nio.file.Path.of("{DEBIAN_AARCH64.wrap(server)}"))'
    program = first_block("docs/java.md", "java").replace(
        "start(3)", f"{builder}.servers(3).start()"
    )
    (tmp_path / "Locks.java").write_text(program)
    run("javac", "--release", "17", "-cp", jar, tmp_path / "Locks.java")

    output = run(ISOLATE, *DEBIAN_AARCH64.loader, JAVA, "-cp", f"{jar}:{tmp_path}", "Locks")
    assert output == first_block("docs/java.md", "text")


@pytest.mark.parametrize(("writer", "reader"), [("x86_64", "aarch64"), ("aarch64", "x86_64")])
def test_a_data_directory_opens_on_the_other_architecture(writer, reader, commands, deployment):
    server = deployment.standalone(SMALL_LOG, command=commands[writer])
    client = deployment.kazoo(server.address)
    write_nodes(client, "/data")
    written = read_nodes(client, "/data")
    wait_for(lambda: list(server.directory.glob("data/**/snapshot*")))

    server = deployment.standalone(command=commands[reader])
    assert read_nodes(deployment.kazoo(server.address), "/data") == written


@pytest.mark.parametrize(("pair", "single"), [("x86_64", "aarch64"), ("aarch64", "x86_64")])
def test_a_mixed_ensemble_agrees(pair, single, commands, deployment):
    settings = [
        *deployment.lines(1, 2, 3),
        deployment.key_setting(),
        SMALL_LOG,
        "4lw.commands.whitelist=*",
    ]
    servers = [deployment.launch(n, *settings, command=commands[pair]) for n in (1, 2)]
    third = deployment.launch(3, *settings, command=commands[single])
    for server in (*servers, third):
        wait_for(server.mode)
    third.kill()
    deployment.leader()
    write_nodes(deployment.kazoo(servers[0].address), "/early")

    # The other architecture catches up as a follower, and then takes writes too.
    servers.append(deployment.launch(3, *settings, command=commands[single]))
    wait_for(servers[2].mode)
    clients = [deployment.kazoo(server.address) for server in servers]
    write_nodes(clients[2], "/late")

    for parent in ("/early", "/late"):
        first, *others = [read_nodes(client, parent) for client in clients]
        assert others == [first, first]
    for client in clients:
        assert "zk_digest_mismatches_count\t0\n" in client.command(b"mntr")
