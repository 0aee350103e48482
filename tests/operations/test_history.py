"""`covey history`, `dump`, `load`, `diff`, `forget` and `watch --since`."""

import json
import subprocess
import time
from datetime import datetime, timedelta, timezone

import pytest

import covey
from covey import Acl, Permission
from harness import ensemble as ensembles
from harness import wait_for
from harness.writers import Writers

ROOT = {"COVEY_DIGEST": "root:secret"}
SUPER_USER = f"-DDigestAuthenticationProvider.superDigest={Acl.digest('root', 'secret').id}"


@pytest.fixture
def servers(cli, tmp_path):
    command = ensembles.covey(SUPER_USER, "-DextendedTypesEnabled=true")
    with ensembles.Ensemble(command, tmp_path / "ensemble") as running:
        cli.environment["COVEY_SERVERS"] = running.address
        yield running


@pytest.fixture
def client(servers):
    with covey.connect(servers.address, credentials=[("digest", "ann:password")]) as connected:
        yield connected


def nodes_in(dump):
    return {line["path"]: line for line in map(json.loads, dump.splitlines()[1:-1])}


def test_a_large_branch_that_was_deleted_under_load_comes_back_as_it_was(cli, servers, client):
    client.create("/orders", b"\xff\x00binary")
    for day in range(100):
        with client.transaction() as fill:
            fill.create(f"/orders/{day}", acl=[Acl.creator(), Acl.anyone(Permission.READ)])
            for number in range(999):
                fill.create(f"/orders/{day}/{number}", b"order %d" % (day * number))
    client.set("/orders/7/7", b"amended")
    original = cli.out("dump", "/orders", "--acl", env=ROOT)
    start = hex(client.exists("/orders/7/7").mzxid)

    with Writers(servers.servers[:1]) as load:
        load.wait_for_more(100)
        cli("rm", "-r", "/orders", "--yes", env={"COVEY_DIGEST": "ann:password"})
        lines = cli.out("history", "/orders", "--since", start, "--json", env=ROOT).splitlines()
        first = json.loads(lines[0])
        assert (len(lines), first["event"]) == (100_001, "deleted")
        assert (first["address"], first["identities"]) == ("127.0.0.1", ["digest:ann"])

        dump = cli("dump", "/orders", "--before", first["zxid"], "--acl", env=ROOT).stdout
        cli("load", "-", stdin=dump, env=ROOT)
    assert len(nodes_in(original)) == 100_001
    assert cli.out("dump", "/orders", "--acl", env=ROOT) == original
    assert client.get("/orders").data == b"\xff\x00binary"
    assert client.get_acl("/orders/7")[0].id == Acl.digest("ann", "password").id


def test_history_shows_who_changed_what_and_only_a_super_user_sees_from_where(cli, client):
    client.create("/a", b"line\nbreak")
    client.delete("/a")
    shown = cli("history", "/a", "--data")
    created, deleted = shown.stdout.decode().splitlines()
    assert created.endswith(f'created /a by session {client.session_id:#x} = "line\\nbreak"')
    assert deleted.endswith(f"deleted /a by session {client.session_id:#x}")
    assert "only a super user" in shown.stderr.decode()
    assert "address" not in cli.out("history", "/a", "--json")
    as_root = cli.out("history", "/a", "--since", "1h", env=ROOT)
    assert as_root.endswith('from 127.0.0.1 as "digest:ann"\n')
    assert cli.out("history", "/a", "--since", "2999-01-01T00:00:00Z") == ""
    assert "10m" in cli.error("history", "/a", "--since", "yesterday", status=2)


def test_a_dump_is_of_the_present_a_zxid_a_time_or_a_backup(cli, client, tmp_path):
    client.create("/a/container/child", b"old", parents=True)
    client.create("/a/lock", ephemeral=True)
    client.create("/a/ttl", ttl=3600)
    then = client.exists("/a/ttl")
    cli("backup", tmp_path / "backup")
    old = cli.out("dump", "/a")
    assert list(nodes_in(old)) == [".", "container", "container/child", "ttl"]
    assert nodes_in(old)["ttl"] == {"path": "ttl", "data": "", "kind": "ttl", "ttl_ms": 3_600_000}
    time.sleep(0.01)
    client.set("/a/container/child", b"new")

    moment = datetime.fromtimestamp(then.mtime / 1000, timezone(timedelta(hours=2)))
    assert cli.out("dump", "/a", "--at", hex(then.czxid)) == old
    assert cli.out("dump", "/a", "--at", moment.isoformat(timespec="microseconds")) == old
    assert cli.out("dump", "/a", "--backup", tmp_path / "backup") == old
    assert nodes_in(cli.out("dump", "/a"))["container/child"]["data"] == "new"
    assert "did not exist" in cli.error("dump", "/a", "--at", "1h", status=3)
    assert "does not have that zxid" in cli.error("dump", "/a", "--at", 2**40, status=3)


def test_load_asks_before_it_overwrites_or_deletes_and_spares_live_sessions(cli, client, tmp_path):
    for path, data in {"/staging/a": b"new", "/staging/b": b"", "/live/a": b"old"}.items():
        client.create(path, data, parents=True)
    client.create("/live/extra/child", parents=True)
    client.create("/live/locks/mine", ephemeral=True, parents=True)
    file = tmp_path / "staging.jsonl"
    file.write_bytes(b"\xef\xbb\xbf" + cli("dump", "/staging").stdout.replace(b"\n", b" \r\n\r\n"))

    plan = "create /live/b\nset /live/a\ndelete /live/extra/child\ndelete /live/extra\n"
    assert cli.out("diff", file, "/live", status=4) == plan
    assert 'set /live/a old="old" new="new"' in cli.out("diff", file, "/live", "--data", status=4)
    assert "--yes" in cli.error("load", file, "/live", status=2)
    assert client.get("/live/a").data == b"old"
    assert cli.out("load", file, "/live", "--yes") == plan
    assert cli.out("diff", file, "/live") == ""
    assert client.children("/live") == ["a", "b", "locks"]
    cli("load", file, "/new/place")
    assert client.get("/new/place/a").data == b"new"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('{"end":true}\n', "", "incomplete"),
        ('{"path":"b","data":""}\n', "", 'lacks the parent of "b/c"'),
        ('"b/c"', '"b"', 'line 4: "b" appears twice'),
        ('"b/c"', '"../c"', 'line 4: "path" must be'),
        ('"data":"x"', '"data":1', 'line 4: "data" must be text'),
        ('"data":"x"', '"data_base64":"x"', "not base64"),
        ('"data":"x"', '"data":"x","dta":"y"', '"dta" is an unknown key'),
        ('{"path":"b",', '<<<<<<< HEAD\n{"path":"b",', "line 3: this is not a JSON object"),
        ('"covey_dump":1', '"covey_dump":2', "later release"),
        ('"covey_dump":1', '"covey_dump":"1"', "must be a whole number"),
    ],
)
def test_a_damaged_dump_is_refused_before_any_server_is_asked(cli, old, new, cause):
    dump = (
        '{"covey_dump":1,"root":"/a"}\n{"path":".","data":""}\n{"path":"b","data":""}\n'
        '{"path":"b/c","data":"x"}\n{"end":true}\n'
    )
    assert cause in cli.error("load", "-", stdin=dump.replace(old, new).encode(), status=2)


def test_no_dump_shows_or_opens_what_an_acl_protects(cli, client):
    ann = {"COVEY_DIGEST": "ann:password"}
    client.create("/a/shared", acl=[Acl.creator(), Acl.anyone(Permission.READ)], parents=True)
    assert "administrator" in cli.error("dump", "/a", "--acl", status=5)
    client.create("/a/secret", b"hunter2", acl=[Acl.creator()])
    refused = cli("dump", "/a", status=5)
    assert (refused.stdout, b"secret" in refused.stderr) == (b"", False)

    dump = cli("dump", "/a", env=ann).stdout
    assert "--open-acl" in cli.error("load", "-", "/copy", stdin=dump, status=2)
    assert client.exists("/copy") is None
    cli("load", "-", "/copy", stdin=cli("dump", "/a", "--acl", env=ann).stdout, env=ann)
    cli("get", "/copy/secret", status=5)

    client.delete("/a/secret")
    assert list(nodes_in(cli.out("dump", "/a"))) == [".", "shared"]


def test_load_never_puts_a_secret_where_others_can_read_it(cli, servers, client):
    ann = {"COVEY_DIGEST": "ann:password"}
    client.create("/a", b"hunter2", acl=[Acl.creator()])
    start = client.exists(client.create("/open", b"public")).czxid
    without_acl, with_acl = (cli("dump", "/a", *more, env=ann).stdout for more in ([], ["--acl"]))
    assert "--open-acl" in cli.error("load", "-", "/open", "--yes", stdin=without_acl, status=2)

    cli("load", "-", "/open", "--yes", stdin=with_acl, env=ann)
    assert cli.out("diff", "-", "/open", stdin=with_acl, env=ann) == ""
    client.set_acl("/open", [Acl.anyone(Permission.ALL)])
    with covey.connect(servers.address) as stranger:
        stranger.sync()
        changes = stranger.feed("/open", since=start).poll(0).changes
    assert [change.type for change in changes] == [covey.EventType.ACL_CHANGED]

    start = client.set("/a", b"another secret").mzxid
    client.set("/open", b"public")
    cli("load", "-", "/a", "--yes", stdin=cli("dump", "/open", "--acl").stdout, env=ann)
    with covey.connect(servers.address) as stranger:
        stranger.sync()
        (first,) = stranger.feed("/a", since=start).poll(0).changes
    assert (first.type, first.stat.version) == (covey.EventType.ACL_CHANGED, 2)


def test_sequential_names_go_on_after_those_that_were_loaded(cli, client):
    for number in range(1500):
        last = client.create("/queue/job-", sequential=True, parents=True)
        if number < 1490:
            client.delete(last)
    client.create("/queue/logs/at-1700000000", parents=True)
    client.create("/queue/kept", acl=[Acl.anyone(Permission.READ | Permission.CREATE)])
    client.create("/queue/kept/0000000007")
    notes = cli("load", "-", "/copy", stdin=cli("dump", "/queue", "--acl").stdout).stderr.decode()
    assert all(f'"/copy/{name}" will not continue' in notes for name in ("logs", "kept"))
    assert client.children("/copy") == client.children("/queue")
    assert client.create("/copy/job-", sequential=True) == "/copy/job-0000001500"


def test_forget_removes_a_secret_from_the_history_and_the_disks(cli, servers, client):
    client.create("/a", b"hunter2")
    replaced = hex(client.set("/a", b"safe").mzxid)
    assert "--yes" in cli.error("forget", replaced, status=2)
    cli("forget", replaced, "--yes")
    shown = cli("history", "/a", "--data")
    assert (shown.stdout, b"an operator has erased" in shown.stderr) == (b"", True)
    search = ["grep", "-rq", "hunter2", *(server.data for server in servers.servers)]
    wait_for(lambda: subprocess.run(search, check=False).returncode == 1)
    config = client.config("/a", codec=covey.Codec(bytes, bytes))
    wait_for(lambda: [revision.value for revision in config.history()] == [b"safe"])


def test_watch_resumes_after_a_zxid(cli, client):
    client.create("/a", b"1")
    since = hex(client.exists("/a").czxid)
    second = hex(client.set("/a", b"2").mzxid)
    client.create("/a/child")
    watch = cli.start("watch", "/a", "--since", since, "-d", "-n", 2, stdout=subprocess.PIPE)
    assert watch.stdout.readline().decode() == f'{second} data_changed /a = "2"\n'
    third = hex(client.set("/a", b"3").mzxid)
    assert watch.communicate(timeout=30)[0].decode() == f'{third} data_changed /a = "3"\n'
