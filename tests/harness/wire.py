"""ZooKeeper's client protocol. It shares no code with Covey's codec, so it can check that codec."""

import base64
import hashlib
import socket
import struct
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import NamedTuple, TypeVar

T = TypeVar("T")

EVENT_XID = -1
PING_XID = -2
MAX_REQUEST_BYTES = 1024 * 1024 - 1
OPEN_ACL = [(31, "world", "anyone")]
END_OF_MULTI = (-1, True, -1)


class Op(IntEnum):
    CLOSE_SESSION = -11
    ERROR = -1
    CREATE = 1
    DELETE = 2
    EXISTS = 3
    GET_DATA = 4
    SET_DATA = 5
    GET_ACL = 6
    SET_ACL = 7
    GET_CHILDREN = 8
    SYNC = 9
    PING = 11
    GET_CHILDREN2 = 12
    CHECK = 13
    MULTI = 14
    CREATE2 = 15
    CHECK_WATCHES = 17
    REMOVE_WATCHES = 18
    CREATE_CONTAINER = 19
    CREATE_TTL = 21
    MULTI_READ = 22
    AUTH = 100
    SET_WATCHES = 101
    GET_EPHEMERALS = 103
    GET_ALL_CHILDREN_NUMBER = 104
    SET_WATCHES2 = 105
    ADD_WATCH = 106
    WHO_AM_I = 107


def digest_id(credentials: str) -> str:
    """Returns the id by which an ACL names the client that logs in with "user:password"."""
    digest = base64.b64encode(hashlib.sha1(credentials.encode()).digest()).decode()
    return f"{credentials.partition(':')[0]}:{digest}"


class Long(int):
    """An integer that is encoded in 64 bits. A plain int takes 32."""


def encode(*values: object) -> bytes:
    """A tuple is a record, a list is a vector, and None is a null buffer or vector."""
    return b"".join(map(_encode_one, values))


def _encode_one(value: object) -> bytes:
    match value:
        case None:
            return encode(-1)
        case bool():
            return bytes([value])
        case int():
            return value.to_bytes(8 if isinstance(value, Long) else 4, "big", signed=True)
        case str():
            return encode(value.encode())
        case bytes():
            return encode(len(value)) + value
        case list():
            return encode(len(value), *value)
        case tuple():
            return encode(*value)
    raise TypeError(f"no encoding for {value!r}")


class Stat(NamedTuple):
    czxid: int
    mzxid: int
    ctime: int
    mtime: int
    version: int
    cversion: int
    aversion: int
    ephemeral_owner: int
    data_length: int
    num_children: int
    pzxid: int


class Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._offset = data, 0

    @property
    def rest(self) -> bytes:
        return self._data[self._offset :]

    def unpack(self, layout: str) -> tuple:
        values = struct.unpack_from(">" + layout, self._data, self._offset)
        self._offset += struct.calcsize(">" + layout)
        return values

    def integer(self) -> int:
        return self.unpack("i")[0]

    def buffer(self) -> bytes | None:
        size = self.integer()
        return None if size == -1 else self.unpack(f"{size}s")[0]

    def vector(self, element: Callable[[], T]) -> list[T]:
        return [element() for _ in range(self.integer())]

    def stat(self) -> Stat:
        return Stat(*self.unpack("qqqqiiiqiiq"))


class Reply(NamedTuple):
    xid: int
    zxid: int
    error: int
    body: bytes


class Connection:
    """Sends and reads frames on one socket. Reading past the end raises ConnectionError."""

    def __init__(self, address: str, timeout: float = 30) -> None:
        host, _, port = address.rpartition(":")
        self.socket = self.dial((host, int(port)), timeout)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")

    def dial(self, endpoint: tuple[str, int], timeout: float) -> socket.socket:
        return socket.create_connection(endpoint, timeout)

    def __enter__(self):
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def send_frames(self, frames: Iterable[bytes]) -> None:
        self.socket.sendall(encode(*frames))

    def read_frame(self) -> bytes:
        return self._read(Reader(self._read(4)).integer())

    def _read(self, size: int) -> bytes:
        data = self.input.read(size)
        if len(data) < size:
            raise ConnectionError("the server closed the connection")
        return data


class SessionExpired(Exception):
    pass


class Session(Connection):
    """A connection with a new session, or with the session of `resume`."""

    def __init__(
        self, address: str, resume: "Session | None" = None, timeout_ms: int = 40_000
    ) -> None:
        super().__init__(address)
        self.id, self.password = (resume.id, resume.password) if resume else (0, bytes(16))
        self.last_zxid = 0  # The zxid in the latest reply to call().
        try:
            self.send_frames([encode(0, Long(0), timeout_ms, Long(self.id), self.password, False)])
            response = Reader(self.read_frame())
        except OSError:
            self.close()
            raise
        _, timeout_ms, self.id = response.unpack("iiq")
        self.password = response.buffer()
        if timeout_ms <= 0:
            self.close()
            raise SessionExpired(address)

    def send(self, op: int, *fields: object) -> None:
        self.send_frames([encode(1, op, *fields)])

    def read_reply(self) -> Reply:
        frame = Reader(self.read_frame())
        return Reply(*frame.unpack("iqi"), frame.rest)

    def call(self, op: int, *fields: object) -> Reader:
        """Sends a request that must succeed, and returns its reply. No watch may fire meanwhile."""
        self.send(op, *fields)
        while (reply := self.read_reply()).xid == PING_XID:
            pass  # The server sends these to a client that it keeps waiting.
        assert (reply.xid, reply.error) == (1, 0), (op, reply)
        self.last_zxid = reply.zxid
        return Reader(reply.body)

    def ping(self) -> None:
        self.send_frames([encode(PING_XID, Op.PING)])
        assert self.read_reply().xid == PING_XID

    def create(self, path: str, data: bytes = b"", flags: int = 0) -> None:
        self.call(Op.CREATE, path, data, OPEN_ACL, flags)

    def set(self, path: str, data: bytes) -> None:
        self.call(Op.SET_DATA, path, data, -1)

    def children(self, path: str) -> list[str]:
        reply = self.call(Op.GET_CHILDREN, path, False)
        return [name.decode() for name in reply.vector(reply.buffer)]

    def get(self, path: str) -> bytes | None:
        """Syncs, and then reads the node's data."""
        self.call(Op.SYNC, path)
        return self.call(Op.GET_DATA, path, False).buffer()


def four_letter_word(address: str, word: str) -> str:
    with Connection(address, timeout=5) as connection:
        connection.socket.sendall(word.encode())
        return connection.input.read().decode()
