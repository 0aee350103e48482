"""`covey recover`, after a majority has been lost for good."""

import shutil

import pytest

import covey
from harness import wait_for


def wipe(server):
    data = server.directory / "data"
    myid = (data / "myid").read_text()
    shutil.rmtree(data)
    data.mkdir()
    (data / "myid").write_text(myid)


def files_of(server):
    return {path.name: path.read_bytes() for path in (server.directory / "data").iterdir()}


@pytest.fixture
def survivor(cli, ensemble):
    """All three are stopped. The survivor has /kept, and a lock whose token is in /token."""
    survivor = ensemble.leader()
    with covey.connect(survivor.address) as client:
        client.create("/kept", b"value")
        hold = client.lock("/lock")
        client.create("/token", str(hold.token).encode())
        ensemble.kill()
    return survivor


def others(ensemble, survivor):
    return [server for server in ensemble.servers if server is not survivor]


def test_empty_replacements_join_the_survivor_only_after_recovery(cli, ensemble, survivor):
    first, second = others(ensemble, survivor)
    wipe(first)
    wipe(second)
    for server in ensemble.servers:
        server.start(ensemble.command)
    wait_for(lambda: "has lost its data" in (survivor.directory / "log").read_text())
    assert survivor.mode() is None
    assert "in use" in cli.error("recover", survivor.directory / "zoo.cfg", "--yes", status=1)

    second.kill()
    survivor.kill()
    cli("recover", survivor.directory / "zoo.cfg", "--yes")
    survivor.start(ensemble.command)
    wait_for(first.mode)
    with covey.connect(first.address) as client:
        assert client.get("/kept").data == b"value"
        with client.lock("/lock") as hold:
            assert hold.token > int(client.get("/token").data)

    ensemble.start()
    survivor.kill()
    assert cli.out("get", "/kept") == "value"


def test_a_server_that_comes_back_gives_up_what_the_survivor_lacked(cli, ensemble):
    survivor = ensemble.followers()[0]
    cli("create", "/kept", "value")
    assert cli.out("get", "/kept", "--servers", survivor.address) == "value"
    survivor.kill()
    cli("create", "/lost")
    ensemble.kill()

    cli("recover", survivor.directory / "zoo.cfg", "--yes")
    survivor.start(ensemble.command)
    for server in others(ensemble, survivor):
        server.start(ensemble.command)
        wait_for(server.mode)
        assert cli.out("ls", "/", "--servers", server.address).split() == ["kept", "zookeeper"]


def test_the_survivor_can_go_on_alone(cli, ensemble, survivor):
    settings = survivor.directory / "zoo.cfg"
    lines = settings.read_text().splitlines(keepends=True)
    settings.write_text("".join(line for line in lines if not line.startswith("server.")))
    cli("recover", settings, "--yes")
    survivor.start(ensemble.command)
    assert wait_for(survivor.mode) == "standalone"
    assert cli.out("get", "/kept", "--servers", survivor.address) == "value"


def test_it_says_what_may_be_lost_and_changes_nothing_unless_told_yes(cli, survivor):
    before = files_of(survivor)
    refusal = cli("recover", survivor.directory / "zoo.cfg", status=None)
    assert refusal.returncode != 0
    said = refusal.stderr.decode()
    assert "Every write after that zxid is lost" in said
    assert "and locks. This server knows of 1." in said
    assert "--yes" in said
    assert files_of(survivor) == before


def test_a_damaged_survivor_is_refused(cli, survivor):
    (survivor.directory / "data" / "epochs").write_bytes(b"rot" * 20)
    before = files_of(survivor)
    said = cli.error("recover", survivor.directory / "zoo.cfg", "--yes", status=8)
    assert "epochs is damaged" in said
    assert files_of(survivor) == before
