"""A malformed or oversized frame costs its own connection, and nothing else."""

from contextlib import ExitStack, suppress
from random import Random

import pytest

from harness.wire import MAX_REQUEST_BYTES, OPEN_ACL, Connection, Op, Session, encode

NOISE = Random(1).randbytes(4096)
BAD_LENGTHS = {"negative": encode(-5), "huge": encode(2**31 - 1)}
BAD_OPENINGS = BAD_LENGTHS | {
    "empty frame": encode(b""),
    "short frame": encode(b"abc"),
    "framed noise": encode(NOISE),
    "noise": NOISE,
    "another protocol": b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
}
BAD_REQUESTS = BAD_LENGTHS | {
    "empty frame": encode(b""),
    "half a header": encode(encode(1)),
    "unknown opcode": encode(encode(1, 999)),
    "one byte too long": encode(encode(1, Op.SET_DATA).ljust(MAX_REQUEST_BYTES + 1, b"\0")),
}


@pytest.fixture
def servers(covey_servers):
    """After the test, the leader must be the same, and other connections must still work."""
    with ExitStack() as stack:
        bystanders = [stack.enter_context(Session(each.address)) for each in covey_servers.servers]
        bystanders[0].create("/bystander")
        epoch = bystanders[0].last_zxid >> 32
        yield covey_servers.servers
        for bystander in bystanders:
            bystander.set("/bystander", b"still here")
            assert bystander.last_zxid >> 32 == epoch


def assert_closed_after(connection, data):
    connection.socket.settimeout(5)
    with suppress(ConnectionError):
        connection.socket.sendall(data)
        connection.input.read()  # Raises TimeoutError if the connection stays open.


@pytest.mark.parametrize("port", ["address", "quorum_address"])
@pytest.mark.parametrize("kind", BAD_OPENINGS)
def test_a_bad_first_frame_ends_the_connection(servers, port, kind):
    for server in servers:
        with Connection(getattr(server, port)) as connection:
            assert_closed_after(connection, BAD_OPENINGS[kind])


@pytest.mark.parametrize("kind", BAD_REQUESTS)
def test_bad_request_ends_the_connection_but_not_the_session(servers, kind):
    for number, server in enumerate(servers):
        with Session(server.address) as session:
            session.create(f"/mine-{number}", b"kept", flags=1)
            assert_closed_after(session, BAD_REQUESTS[kind])
        with Session(server.address, resume=session) as resumed:
            assert resumed.get(f"/mine-{number}") == b"kept"


def test_every_cut_body_gets_a_marshalling_error(servers):
    create = encode("/cut", b"data", OPEN_ACL, 0)
    bodies = {
        Op.CREATE: create,
        Op.SET_DATA: encode("/", b"data", -1),
        Op.GET_DATA: encode("/", False),
        Op.MULTI: encode(Op.CREATE, False, -1) + create + encode(-1, True, -1),
    }
    cut = [encode(1, op) + body[:size] for op, body in bodies.items() for size in range(len(body))]
    for server in servers:
        with Session(server.address) as session:
            session.send_frames(cut)
            assert {session.read_reply().error for _ in cut} == {-5}
            assert session.get("/") == b""


def test_the_largest_request_is_accepted(servers):
    value = bytes(MAX_REQUEST_BYTES - len(encode(1, Op.SET_DATA, "/", b"", -1)))
    for server in servers:
        with Session(server.address) as session:
            session.set("/", value)
            assert session.get("/") == value
