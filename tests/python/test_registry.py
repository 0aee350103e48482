"""Health checks and picks."""

import asyncio
import gc
import threading

import pytest
from python_support import TIMEOUT, eventually, with_client

import covey

PLACE = {"address": "10.0.0.5", "port": 80}


def test_a_check_that_fails_or_raises_hides_the_instance(client, caplog):
    verdict, calls = [True], []

    def check():
        calls.append(None)
        return verdict[0]

    peers = client.registry.watch("mail")
    with client.registry.register("mail", **PLACE, check=check, check_interval=0.05) as me:
        for fail in (lambda: verdict.insert(0, False), verdict.clear):
            eventually(lambda: peers.value)
            fail()
            eventually(lambda: not peers.value)
            verdict[:] = [True]
        assert "IndexError" in caplog.text
        me.update(enabled=False)
        before = len(calls)
        eventually(lambda: len(calls) > before + 1)
        assert not client.registry.watch("mail").value


def test_a_check_that_hangs_hides_the_instance(address):
    async def test(client):
        answers = asyncio.Event()
        answers.set()
        async with (
            client.registry.register("mail", **PLACE, check=answers.wait, check_interval=0.05),
            client.registry.watch("mail") as peers,
        ):
            for change, count in ((answers.set, 1), (answers.clear, 0), (answers.set, 1)):
                change()
                await anext(each async for each in peers.changes() if len(each) == count)
            tasks = asyncio.all_tasks()
        assert sum(task.cancelled() for task in tasks) == 1

    with_client(address, test)


@pytest.mark.parametrize("ending", ["registration", "client", "collection"])
def test_the_checks_thread_ends(address, ending):
    client, earlier = covey.connect(address), threading.enumerate()
    me = client.registry.register("mail", **PLACE, check=lambda: True, check_interval=1000)
    [thread] = set(threading.enumerate()) - set(earlier)
    assert client.registry.watch("mail").value
    if ending == "collection":
        del client, me
        gc.collect()
    else:
        (me if ending == "registration" else client).close()
    thread.join(TIMEOUT)
    assert not thread.is_alive()


def test_picks(client):
    for name, weight in (("a", "0"), ("b", "5")):
        client.registry.register("mail", **PLACE, instance_id=name, meta={"weight": weight})
    peers = client.registry.watch("mail")
    a, b = peers.value
    assert {peers.pick(), peers.pick()} == {peers.pick("random") for _ in range(64)} == {a, b}
    assert {peers.pick("weighted") for _ in range(64)} == {b}
    assert len({peers.pick(key="") for _ in range(8)}) == 1
    for instance in (a, b):
        peers.mark_down(instance)
    with pytest.raises(covey.NoNode, match="'mail'"):
        peers.pick()
    with pytest.raises(covey.BadArguments, match="'weighted'"):
        peers.pick("fastest")


def test_bad_options_register_nothing(client):
    for error, options in [
        (TypeError, {"checks": bool}),
        (TypeError, {"check": True}),
        (TypeError, {"meta": {"weight": 5}}),
        (covey.BadArguments, {"check": bool, "check_interval": 0}),
        (covey.BadArguments, {"payload": "curator"}),
    ]:
        with pytest.raises(error):
            client.registry.register("mail", **PLACE, **options)
    assert client.registry.services() == []
