"""`covey backup`, `covey restore` and scheduled backups."""

import os
import re
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from threading import Event
from urllib.request import ProxyHandler, build_opener

import pytest

import covey
from harness import wait_for
from harness.deployment import SUPER_DIGEST, log_of, wait_for_log
from harness.exit_status import CONFLICT, DAMAGED, UNAVAILABLE
from harness.files import files_in
from harness.wire import OPEN_ACL, Op, Session, SessionExpired

AS_SUPER = {"COVEY_DIGEST": "super:test"}
ACLS = [OPEN_ACL, [*OPEN_ACL, (1, "ip", "10.0.0.0/8")]]
SMALL_FILES = [
    "snapshotLogBytes=1024",
    "logSegmentBytes=4096",
    "autopurge.snapRetainCount=1",
    "historyRetentionBytes=0",
]


def node_at(session, path):
    reply = session.call(Op.GET_DATA, path, False)
    acl = session.call(Op.GET_ACL, path)
    entries = acl.vector(lambda: (acl.integer(), acl.buffer().decode(), acl.buffer().decode()))
    return reply.buffer(), reply.stat(), entries


def children_of(session, path):
    return [f"{path}/{name}" for name in session.children(path)]


class Writer:
    """Changes one branch at random, and reads back what each change made of it."""

    def __init__(self, address, number):
        self.address, self.root, self.random = address, f"/w{number}", Random(number)
        self.history = []  # Each entry is a zxid, and the nodes that it changed.

    def run(self, done):
        with Session(self.address) as session:
            session.create(self.root)
            self.history.append((session.last_zxid, {self.root: node_at(session, self.root)}))
            existing = set()
            while not done.is_set():
                path = f"{self.root}/{self.random.randrange(100)}"
                self.change(session, path, existing)
                zxid = session.last_zxid
                changed = {path: node_at(session, path) if path in existing else None}
                self.history.append((zxid, changed | {self.root: node_at(session, self.root)}))

    def change(self, session, path, existing):
        data = self.random.randbytes(self.random.randrange(2000))
        if path not in existing:
            session.create(path, data)
            existing.add(path)
        elif (choice := self.random.randrange(4)) == 0:
            session.call(Op.DELETE, path, -1)
            existing.remove(path)
        elif choice == 1:
            session.call(Op.SET_ACL, path, self.random.choice(ACLS), -1)
        else:
            session.set(path, data)

    def branch_at(self, zxid):
        nodes = {}
        for written, changed in self.history:
            if written <= zxid:
                nodes |= changed
        return {path: node for path, node in nodes.items() if node}


@contextmanager
def writing(ensemble):
    writers = [Writer(server.address, n) for n, server in enumerate(ensemble.servers)]
    done = Event()
    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(writer.run, done) for writer in writers]
        try:
            yield writers
        finally:
            done.set()
        for one in running:
            one.result()


def wait_for_writes(writers, count):
    for writer in writers:
        target = len(writer.history) + count
        wait_for(lambda writer=writer, target=target: len(writer.history) >= target)


def fill(server, megabytes):
    with Session(server.address) as session:
        for number in range(megabytes):
            session.create(f"/big-{number}", bytes([number]) * 1_000_000)


def test_a_backup_under_load_brings_back_a_destroyed_ensemble(cli, ensemble, tmp_path):
    file = tmp_path / "all.backup"
    with (
        Session(ensemble.servers[0].address) as holder,
        covey.connect(ensemble.address) as client,
        client.lock("/lock"),
    ):
        holder.create("/alive", flags=1)
        ephemerals = 1 + len(children_of(holder, "/lock"))
        with writing(ensemble) as writers:
            wait_for_writes(writers, 150)
            acknowledged = max(writer.history[-1][0] for writer in writers)
            printed = cli.out("backup", "--servers", ensemble.followers()[0].address, file)
            wait_for_writes(writers, 50)
        # The old cluster goes on, through elections that the backup knows nothing of.
        for _ in range(2):
            ensemble.leader().kill()
            ensemble.start()
        with client.lock("/later") as later:
            last_token = later.token
    zxid = int(re.search(r"zxid (0x\w+)", printed)[1], 16)
    assert acknowledged <= zxid < min(writer.history[-1][0] for writer in writers)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    ensemble.kill()
    for server in ensemble.servers:
        server.wipe()
        restored = cli.json("restore", file, server.data, "--clients-gone")
        assert (int(restored["zxid"], 16), restored["dropped_ephemerals"]) == (zxid, ephemerals)
    ensemble.start()

    for server in ensemble.servers:
        with Session(server.address) as session:
            for writer in writers:
                paths = [writer.root, *children_of(session, writer.root)]
                assert {path: node_at(session, path) for path in paths} == writer.branch_at(zxid)
        with pytest.raises(SessionExpired):
            Session(server.address, resume=holder)
    with covey.connect(ensemble.address) as client, client.lock("/lock", timeout=2) as hold:
        assert hold.token > last_token
        assert not client.exists("/alive")
        assert not client.exists("/later")


def test_a_backup_moves_between_ensembles_and_single_servers(cli, ensemble, deployment, tmp_path):
    with Session(ensemble.leader().address) as session:
        session.create("/kept", b"value")
    cli("backup", tmp_path / "of-three")
    cli("restore", tmp_path / "of-three", deployment.server(1).data)
    single = deployment.standalone()
    cli("backup", "--servers", single.address, tmp_path / "of-one")

    ensemble.kill()
    for server in ensemble.servers:
        server.wipe()
        cli("restore", tmp_path / "of-one", server.data)
    ensemble.start()
    with Session(ensemble.leader().address) as session:
        assert session.get("/kept") == b"value"
    assert cli.json("status")["health"] == "healthy"


def test_a_bad_backup_or_a_used_directory_is_refused_with_nothing_changed(
    cli, deployment, tmp_path
):
    server, good, bad = deployment.standalone(), tmp_path / "good", tmp_path / "bad"
    cli("backup", "--servers", server.address, good)  # No client has written to it yet.
    # The only transaction sets the feature level.
    assert cli.json("restore", "--check", good)["zxid"] == "0x100000001"
    fill(server, 2)
    cli("backup", "--servers", server.address, good)
    whole, target = good.read_bytes(), deployment.server(2).data

    middle = len(whole) // 2
    for damaged, cause in [
        (whole[:middle], "cut short"),
        (whole[:-1], "cut short"),
        (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :], "checksum is wrong"),
        (whole + b"\n", "added to its end"),
        (b"", "not a Covey backup"),
        ((server.data / "epochs").read_bytes(), "not a Covey backup"),
    ]:
        bad.write_bytes(damaged)
        assert cause in cli.error("restore", bad, target, status=DAMAGED)
        cli("restore", bad, tmp_path / "new", status=DAMAGED)
        cli("restore", "--check", bad, status=DAMAGED)
    assert files_in(target) == {target / "myid": b"2\n"}
    assert not (tmp_path / "new").exists()

    cli("restore", good, target)
    before = files_in(target)
    assert "nothing is ever overwritten" in cli.error("restore", good, target, status=CONFLICT)
    assert files_in(target) == before


def test_a_backup_replaces_nothing_but_a_backup(cli, deployment, tmp_path):
    cli.environment["COVEY_SERVERS"] = deployment.standalone().address
    folder = tmp_path / "backups"
    folder.mkdir()
    (folder / "notes").write_text("Do not lose these.")
    os.mkfifo(folder / "pipe")
    for path in (folder / "notes", folder / "pipe", folder):
        assert "is not a Covey backup" in cli.error("backup", path, status=CONFLICT)
    assert (folder / "notes").read_text() == "Do not lose these."

    (folder / "empty").touch()
    (folder / "link").symlink_to("empty")
    cli("backup", folder / "link")
    cli("restore", "--check", folder / "empty")
    assert sorted(path.name for path in folder.iterdir()) == ["empty", "link", "notes", "pipe"]


def test_a_backup_goes_on_to_the_next_server(cli, deployment, relays, tmp_path):
    first, second, third = deployment.ensemble(SUPER_DIGEST)
    fill(first, 3)
    passed = []

    def cut_in_the_middle(size):
        passed.append(size)
        if sum(passed) > 1_500_000:
            raise ConnectionError

    relays.gates["first", "command"] = cut_in_the_middle
    failing = relays.open("command", "first", first.address)
    second.process.send_signal(signal.SIGSTOP)
    addresses = [f"127.0.0.1:{deployment.port()}", second.address, failing]
    folder = tmp_path / "backups"
    folder.mkdir()

    def back_up(*more):
        return "backup", "--servers", ",".join([*addresses, *more]), folder / "file"

    assert cli.json(*back_up(third.address), env=AS_SUPER)["server"] == 3
    assert sum(passed) > 1_500_000
    good = files_in(folder)

    passed.clear()
    complaint = cli.error(*back_up(), "--timeout", "500ms", env=AS_SUPER, status=UNAVAILABLE)
    assert all(address in complaint for address in addresses)
    assert files_in(folder) == good


@pytest.mark.alone  # The server must answer within 300 ms.
def test_a_backup_needs_a_quorum(cli, ensemble, tmp_path):
    for follower in ensemble.followers():
        follower.kill()
    complaint = cli.error("backup", "--timeout", "300ms", tmp_path / "file", status=UNAVAILABLE)
    assert "it has no leader" in complaint
    assert list(tmp_path.iterdir()) == [tmp_path / "ensemble"]


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_slow_backup_stalls_no_write_and_outlives_its_snapshot(
    cli, deployment, relays, tmp_path, interrupted
):
    server = deployment.standalone(SUPER_DIGEST, *SMALL_FILES)
    fill(server, 16)
    folder, data = tmp_path / "backups", server.data
    folder.mkdir()
    held, resume = Event(), Event()
    relays.gates["server", "command"] = lambda size: size < 10_000 or held.set() or resume.wait()
    slow = relays.open("command", "server", server.address)
    backup = cli.start("backup", "-s", slow, "--timeout", "60s", folder / "file", env=AS_SUPER)
    assert held.wait(30)
    assert not (folder / "file").exists()

    if interrupted:
        backup.terminate()
        assert backup.wait(30) == -signal.SIGTERM
        resume.set()
        assert not files_in(folder)
        return
    (snapshot,) = data.glob("snapshot.0*")
    with Session(server.address) as session:
        wait_for(lambda: session.set("/big-0", bytes(1_000_000)) or not snapshot.exists(), every=0)
    resume.set()
    assert backup.wait(30) == 0
    checked = cli.json("restore", "--check", folder / "file")
    assert int(checked["zxid"], 16) == int(snapshot.suffix[1:], 16)


def scheduled(folder):
    return sorted(folder.glob("covey-*.backup"))


def test_scheduled_backups_keep_the_newest_and_touch_nothing_else(cli, deployment, tmp_path):
    folder = tmp_path / "backups"
    settings = [f"backup.directory={folder}", "backup.retainCount=2"]
    server = deployment.standalone(*settings, "backup.intervalMs=100")
    first = wait_for(lambda: scheduled(folder))[0]
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    cli("backup", "--servers", server.address, folder / "by-hand.backup")
    with Session(server.address) as session:
        session.create("/kept", b"value")
    count = log_of(server).count("Backed up")
    wait_for(lambda: log_of(server).count("Backed up") >= count + 3)
    server.process.terminate()
    server.process.wait()

    kept = scheduled(folder)
    assert len(kept) == 2
    assert first not in kept
    assert sorted(folder.iterdir()) == [folder / "by-hand.backup", *kept]

    # The restored server is another cluster, which leaves the old one's backups alone.
    server.wipe()
    cli("restore", kept[-1], server.data)
    server = deployment.standalone(*settings, "backup.intervalMs=100")
    count = log_of(server).count("Backed up")
    wait_for(lambda: log_of(server).count("Backed up") >= count + 3)
    assert set(kept) < set(scheduled(folder))
    with Session(server.address) as session:
        assert session.get("/kept") == b"value"


def test_the_schedule_reports_failures_recovers_and_outlasts_a_restart(deployment, tmp_path):
    folder, port = tmp_path / "volume" / "backups", deployment.port()
    settings = [f"backup.directory={folder}", f"admin.serverPort={port}"]

    def metric(name):
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as page:
            found = re.search(rf"^covey_backup_{name}\S* (\S+)", page.read().decode(), re.MULTILINE)
        return found and float(found[1])

    server = deployment.standalone(*settings, "backup.intervalMs=100")
    wait_for_log(server, "A scheduled backup failed")
    assert metric("failures_total") > 0
    assert metric("last_success") is None
    folder.parent.mkdir()
    last_good = wait_for(lambda: metric("last_success"))

    server.kill()
    taken = scheduled(folder)
    deployment.standalone(*settings)
    assert wait_for(lambda: metric("last_success")) >= last_good
    assert scheduled(folder) == taken
