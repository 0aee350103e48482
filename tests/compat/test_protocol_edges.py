"""Resumed sessions, unsupported requests and reply layouts, on Covey and on ZooKeeper alike."""

from copy import copy

import pytest

from harness.wire import (
    END_OF_MULTI,
    OPEN_ACL,
    Connection,
    Long,
    Op,
    Session,
    SessionExpired,
    encode,
)


def test_only_a_live_session_with_its_password_resumes(addresses, path):
    with Session(addresses[0]) as first:
        first.create(path, b"mine", flags=1)
    impostor = copy(first)
    impostor.password = bytes(16)
    with pytest.raises(SessionExpired):
        Session(addresses[1], resume=impostor)

    with Session(addresses[1], resume=first) as resumed:
        assert (resumed.id, resumed.get(path)) == (first.id, b"mine")
        resumed.call(Op.CLOSE_SESSION)
    with pytest.raises(SessionExpired):
        Session(addresses[1], resume=first)


def test_a_moved_session_writes_only_through_its_new_connection(covey_servers):
    first, second, _ = (server.address for server in covey_servers.servers)
    with Session(first) as old, Session(second, resume=old) as new:
        with pytest.raises(ConnectionError):
            old.call(Op.MULTI, Op.CREATE, False, -1, "/a", b"old", OPEN_ACL, 0, END_OF_MULTI)
        new.create("/a", b"new")
        assert new.get("/a") == b"new"


def test_what_is_not_supported_gets_an_error_and_leaves_nothing_behind(addresses, path):
    with Session(addresses[0]) as session:
        session.send(Op.CREATE, path, b"", OPEN_ACL, 99)
        assert session.read_reply().error == -8
        create = (Op.CREATE, False, -1, path, b"", OPEN_ACL, 0)
        session.send(Op.MULTI, create, Op.SET_ACL, False, -1, path, OPEN_ACL, -1, END_OF_MULTI)
        assert session.read_reply().error == -5
        session.send(Op.EXISTS, path, False)
        assert session.read_reply().error == -101
        session.send(999, path)
        assert session.read_reply().error == -6


def test_replies_have_zookeepers_layout(addresses, path):
    for read_only_byte, size in [((), 36), ((False,), 37)]:
        with Connection(addresses[0]) as connection:
            connection.send_frames([encode(0, Long(0), 4000, Long(0), bytes(16), *read_only_byte)])
            assert len(connection.read_frame()) == size

    with Session(addresses[0]) as session:
        assert session.call(Op.ADD_WATCH, path, 0).rest == encode(0)
        reads = [(Op.GET_CHILDREN, False, -1, each, False) for each in (path, "/zookeeper/quota")]
        assert session.call(Op.MULTI_READ, *reads, END_OF_MULTI).rest == encode(
            (Op.ERROR, False, -101, -101), (Op.GET_CHILDREN, False, 0, []), END_OF_MULTI
        )
