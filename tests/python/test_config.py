"""Codecs, versions, refused values and the local copy of a config."""

import json
import queue
import subprocess
import sys
import textwrap

import pytest
from python_support import TIMEOUT, eventually

import covey

NUMBER = covey.Codec(str, int)


def test_a_codec_stores_any_format_and_refuses_by_raising(client, caplog):
    config, errors = client.config("/c", codec=NUMBER, default=0), queue.SimpleQueue()
    config.on_error(errors.put)
    assert config.update(lambda old: old + 7) == 7
    for bad in (b"hunter2", b"hunter3"):
        client.set("/c", bad)
        error = errors.get(timeout=TIMEOUT)
        assert isinstance(error, covey.InvalidConfig)
        assert bad.decode() in str(error.__cause__)
    assert (config.value, config.error) == (7, error)
    assert "ValueError" in caplog.text
    assert "hunter" not in caplog.text
    with pytest.raises(covey.InvalidConfig):
        client.config("/c", codec=NUMBER, default=0)
    with pytest.raises(covey.InvalidConfig):
        config.set("eight")
    client.set_config("/c", 8, codec=NUMBER)
    assert (config.value, config.error, errors.empty()) == (8, None, True)


def test_a_codec_gets_bytes_that_need_not_be_text_or_have_a_length(client):
    config = client.config("/c", codec=covey.Codec(bytes, bytes), default=b"default")
    for data in (b"", b"\xff\0", b""):
        config.set(data)
        assert config.value == client.get("/c").data == data
    with pytest.raises(TypeError, match="Codec"):
        client.config("/c", codec=json)
    with pytest.raises(covey.InvalidConfig, match="dump"):
        client.set_config("/c", 3, codec=covey.Codec(int, int))


def test_a_set_may_require_a_version_and_a_hold(client):
    config = client.config("/c", default=0)
    for value in (1, 1, 2):
        version = config.version
        config.set(value, version=version)
        with pytest.raises(covey.Conflict):
            config.set(9, version=version)
    with client.lock("/lock") as hold:
        config.update(lambda old: old + 1, fence=hold)
    with pytest.raises(covey.LockLost):
        config.update(lambda old: old + 1, fence=hold)
    assert (config.value, config.version) == (3, 3)


def test_a_program_starts_from_its_last_good_copy_during_an_outage(tmp_path):
    options = {"codec": NUMBER, "cache": tmp_path / "cache"}
    with covey.LocalCluster(servers=1) as cluster:
        with cluster.client() as client:
            client.put("/c", b"1")
            with client.config("/c", **options) as config:
                config.set(2)
                client.put("/c", b"refused")
                eventually(lambda: config.error)
            client.put("/c", b"3")
        cluster.kill(1)
        config = cluster.client(wait=False).config("/c", **options)
        assert (config.value, config.stale) == (2, True)
        cluster.restart(1)
        eventually(lambda: (config.value, config.stale) == (3, False))


def test_a_client_that_does_not_wait_still_names_a_bad_option(connect):
    with pytest.raises(covey.BadArguments, match="port"):
        connect("localhost:port", wait=False)


def test_types_say_what_comes_back(tmp_path):
    program = """
        from collections.abc import Mapping
        from dataclasses import dataclass
        from typing import Any
        from typing_extensions import assert_type
        import covey, covey.aio

        @dataclass
        class S:
            batch: int = 1

        TEXT = covey.Codec[str](str.encode, bytes.decode)

        def blocking(client: covey.Client) -> None:
            assert_type(client.config("/c", default=S()).value, S)
            assert_type(client.config("/c", S).update(lambda old: old), S)
            assert_type(client.config("/c", codec=TEXT).value, str)
            assert_type(client.config("/c", default={"unchecked": 1}).value, Any)
            assert_type(client.node("/n").value, covey.Node | None)
            assert_type(client.group("/g", name="a").value, Mapping[str, bytes])
            assert_type(client.registry.watch("s").pick(), covey.Instance)
            assert_type(client.counter("/n").add(1), int)
            with client.queue("/q").take() as job, client.partitions("/p", 2) as mine:
                assert_type(job.data, bytes)
                assert_type(next(mine.changes())[0], covey.Hold)

        async def asynchronous(client: covey.aio.Client) -> None:
            assert_type((await client.config("/c", default=S())).value, S)
            assert_type(await client.counter("/n").add(1), int)
            async with client.queue("/q").take() as job, client.partitions("/p", 2) as mine:
                await client.put("/n", job.data, fence=job)
                assert_type(mine.value[0], covey.aio.Hold)
    """
    (tmp_path / "program.py").write_text(textwrap.dedent(program))
    subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "program.py"], cwd=tmp_path, check=True
    )
