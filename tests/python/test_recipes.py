"""The recipes, through the blocking and the asyncio client."""

import os
import queue
import socket
import threading
import time
from dataclasses import dataclass, field, replace

import pytest
from python_support import TIMEOUT, eventually, in_thread

import covey


@dataclass(frozen=True)
class Retry:
    delay: float = 1.0


@dataclass(frozen=True)
class Settings:
    batch: int
    hosts: tuple[str, ...] = ()
    retry: Retry | None = field(default_factory=Retry)

    def __post_init__(self):
        if self.batch < 1:
            raise ValueError("batch must be positive")


def test_a_lock_excludes_and_its_tokens_rise(client, connect):
    rival = connect()
    with client.lock("/lock", timeout=0) as first:
        first.check()
        assert not first.lost.wait(0.01)
        nodes = client.children("/lock")
        for timeout in (0, 0.05):
            with pytest.raises(covey.Timeout):
                rival.lock("/lock", timeout=timeout)
        eventually(lambda: rival.children("/lock") == nodes)
        waiting = in_thread(rival.lock, "/lock")
    assert waiting.result(TIMEOUT).token > first.token
    assert first.lost.is_set()
    with pytest.raises(covey.LockLost, match="released"):
        client.create("/late", fence=first)


def test_shared_holds_exclude_only_writers(client):
    readers = [client.lock("/lock", shared=True, timeout=0) for _ in range(2)]
    for reader in readers:
        with pytest.raises(covey.Timeout):
            client.lock("/lock", timeout=0)
        reader.release()
    client.lock("/lock", timeout=0)


def test_a_semaphore_admits_its_permits(client):
    holds = [client.semaphore("/pool", 2, timeout=0) for _ in range(2)]
    with pytest.raises(covey.Timeout):
        client.semaphore("/pool", 2, timeout=0)
    holds[0].release()
    client.semaphore("/pool", 2, timeout=TIMEOUT).check()


def test_a_lost_hold_refuses_fenced_writes(client, cluster):
    hold = client.lock("/lock")
    client.create("/a/b", b"mine", parents=True, fence=hold)
    cluster.expire(client.session_id)
    assert hold.lost.wait(TIMEOUT)
    writes = client.transaction(fence=hold)
    writes.delete("/a/b")
    for call in (
        hold.check,
        writes.commit,
        lambda: client.set("/a/b", b"stale", fence=hold),
        lambda: client.delete("/a", recursive=True, fence=hold),
        lambda: client.create("/c/d", parents=True, fence=hold),
        hold.release,
    ):
        with pytest.raises(covey.LockLost):
            call()
    hold.release()
    assert (client.get("/a/b").data, client.exists("/c")) == (b"mine", None)


def test_an_election_has_one_leader_at_a_time(client, connect):
    election = client.election("/leaders", name="first")
    assert election.leader() is None
    with election.watch() as view, election.lead() as term:
        assert election.leader() == covey.Leader("first", term.token)
        successor = in_thread(connect().election("/leaders", name="second").lead)
        term.release()
        second = covey.Leader("second", successor.result(TIMEOUT).token)
        eventually(lambda: view.value == second)


def test_a_barrier_is_entered_and_left_together(client, connect):
    with pytest.raises(covey.Timeout):
        client.barrier("/start", 2, timeout=0.05)
    entering = in_thread(connect().barrier, "/start", 2)
    with client.barrier("/start", 2, timeout=TIMEOUT):
        leaving = in_thread(entering.result(TIMEOUT).leave)
        time.sleep(0.05)
        assert not leaving.done()
    leaving.result(TIMEOUT)


def test_a_registration_comes_back_after_its_session(client, connect, cluster):
    peers = client.registry.watch("mail")
    changes = peers.changes(timeout=TIMEOUT)
    assert next(changes) == ()

    worker = connect()
    with worker.registry.register("mail", address="10.0.0.5", port=80, meta={"zone": "a"}) as own:
        (instance,) = next(changes)
        assert (instance.id, instance.address, instance.port) == (own.id, "10.0.0.5", 80)
        assert instance.meta == {"zone": "a"}
        cluster.expire(worker.session_id)
        eventually(lambda: worker.ephemerals() == [f"/services/mail/{own.id}"])
        assert worker.registry.under("/elsewhere").watch("mail").value == ()
    eventually(lambda: peers.value == ())
    peers.close()
    assert list(changes) in ([], [()])
    assert peers.stale


def test_config_is_plain_json_without_a_class(client):
    with pytest.raises(covey.NoNode):
        client.config("/config/mail")
    config = client.config("/config/mail", default={"batch": 10})
    assert (config.value, client.exists("/config")) == ({"batch": 10}, None)
    seen = queue.SimpleQueue()
    config.on_change(seen.put)
    assert seen.get(timeout=TIMEOUT) == {"batch": 10}

    config.set({"batch": 50})
    assert config.value == seen.get(timeout=TIMEOUT) == {"batch": 50}
    client.set("/config/mail", b'{"batch": ')
    assert isinstance(eventually(lambda: config.error), covey.InvalidConfig)
    assert config.value == {"batch": 50}
    with pytest.raises(covey.InvalidConfig):
        config.set({"batch": float("nan")})


def test_typed_config_is_checked_both_ways(client):
    client.create("/c", b'{"batch": 5,\r\n "hosts": ["a"], "retry": {"delay": 2}}\r\n')
    config = client.config("/c", Settings)
    good = Settings(5, ("a",), Retry(2.0))
    assert config.value == good
    for bad, cause in [
        (b'{"batch": true}', "batch must be int"),
        (b'{"hosts": []}', "batch is missing"),
        (b'{"batch": 0}', "batch must be positive"),
        (b'{"batch": 1, "retry": {"delay": "x"}}', "retry.delay must be float"),
        (b'{"batch": 1, "hosts": "a"}', "hosts must be tuple"),
    ]:
        client.set("/c", bad)
        eventually(lambda cause=cause: cause in str(config.error))
        assert config.value == good
        with pytest.raises(covey.InvalidConfig, match=cause):
            client.config("/c", Settings)
    with pytest.raises(covey.InvalidConfig, match=r"hosts\[0\] must be str"):
        config.set(Settings(1, hosts=(7,)))


def test_updates_lose_neither_each_other_nor_unknown_keys(client, connect):
    client.create("/c", b'{"batch": 1, "newer": 7, "retry": {"jitter": true}}')

    def count(config):
        for _ in range(10):
            config.update(lambda old: replace(old, batch=old.batch + 1))

    for worker in [in_thread(count, connect().config("/c", Settings)) for _ in range(3)]:
        worker.result(TIMEOUT)
    client.sync()
    stored = client.config("/c").value
    assert (stored["batch"], stored["newer"], stored["retry"]["jitter"]) == (31, 7, True)


def test_an_update_fails_with_the_session_in_which_it_began(client, cluster):
    config = client.config("/c", default=0)
    config.set(1)
    session = client.session_id

    def outlive_the_session(old):
        cluster.expire(session)
        eventually(lambda: client.session_id not in (0, session))
        return old + 1

    with pytest.raises(covey.SessionExpired):
        config.update(outlive_the_session)
    assert client.get("/c").data == b"1"
    assert config.update(lambda old: old + 1) == 2


@pytest.mark.parametrize("broken", [b"[NaN]", b"\xef\xbb\xbf[7]"])
def test_an_update_repairs_what_only_python_takes_for_json(client, broken):
    config = client.config("/c", default=[])
    config.set([1])
    client.set("/c", broken)
    assert isinstance(eventually(lambda: config.error), covey.InvalidConfig)
    assert config.update(lambda old: [*old, 2]) == [1, 2]
    assert client.get("/c").data == b"[1, 2]"


def test_an_update_keeps_unknown_keys_of_list_items_that_only_move(client):
    client.create("/c", b'[{"newer": 1}, {"delay": 2, "newer": 2}]')
    client.config("/c", list[Retry]).update(lambda old: [old[1], Retry(3.0), old[0]])
    assert client.config("/c").value == [{"delay": 2, "newer": 2}, {"delay": 3}, {"newer": 1}]


def test_a_subtree_follows_its_branch(client):
    for name in "abcd":
        client.create(f"/t/{name}", name.encode(), parents=True)
    with client.subtree("/t") as view:
        before = view.value
        client.delete("/t/a")
        client.set("/t/b", b"new")
        client.create("/t/c/e", b"e")
        expected = {"/t": b"", "/t/b": b"new", "/t/c": b"c", "/t/c/e": b"e", "/t/d": b"d"}
        eventually(lambda: {path: node.data for path, node in view.value.items()} == expected)
        assert before["/t/a"].data == b"a"
        with pytest.raises(covey.Timeout):
            list(view.changes(timeout=0.05))


def test_a_config_class_that_json_cannot_hold_is_refused_at_open(client):
    @dataclass
    class Inner:
        tags: frozenset[str] = frozenset()

    @dataclass
    class Outer:
        inners: list[Inner] = field(default_factory=list)

    with pytest.raises(TypeError, match=r"cannot hold frozenset\[str\]"):
        client.config("/config", Outer, default=Outer())


def test_a_config_value_that_changes_only_its_json_type_is_reported(client):
    config, seen = client.config("/config", default={"flag": 1}), queue.SimpleQueue()
    config.on_change(lambda value: seen.put(repr(value["flag"])))
    assert seen.get(timeout=TIMEOUT) == "1"
    config.set({"flag": True})
    assert seen.get(timeout=TIMEOUT) == "True"


def test_holds_store_their_host_and_process_or_a_given_name(client, connect):
    def names(path):
        return {client.get(f"{path}/{child}").data.decode() for child in client.children(path)}

    with client.lock("/lock"), connect(holder_name="worker-3").semaphore("/pool", permits=2):
        client.sync()
        assert names("/lock") == {f"{socket.gethostname()}:{os.getpid()}"}
        assert names("/pool/leases") == {"worker-3"}


@pytest.mark.parametrize("bad", [b"{broken", b'{"batch": -1}'])
def test_a_bad_config_is_logged_refused_at_open_and_repaired_by_update(client, bad, caplog):
    config = client.config("/config", Settings, default=Settings(batch=10))
    config.set(Settings(batch=50))
    client.set("/config", bad)
    eventually(lambda: config.error and "/config" in caplog.text)
    with pytest.raises(covey.InvalidConfig):
        client.config("/config", Settings, default=Settings(batch=10))
    assert config.update(lambda old: replace(old, batch=old.batch + 1)) == Settings(batch=51)
    assert (config.value, config.error) == (Settings(batch=51), None)


def test_a_config_keeps_its_last_good_value_while_a_callback_blocks(address):
    decoded, go_on = queue.SimpleQueue(), threading.Event()

    @dataclass
    class Batch:
        size: int

        def __post_init__(self):
            decoded.put(self.size)

    with covey.connect(address) as client:
        config = client.config("/config", Batch, default=Batch(10))
        client.watch("/block", lambda _: go_on.wait(TIMEOUT))
        client.create("/block")
        client.create("/config", b'{"size": 50}')
        while decoded.get(timeout=TIMEOUT / 2) != 50:
            pass
        client.set("/config", b'{"size": "oops"}')
        eventually(lambda: config.error)
        assert config.value.size == 50
        go_on.set()
