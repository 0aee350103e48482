"""Seeded random programs of valid and invalid requests.

They leave out what Covey deliberately answers differently: null and empty paths, null vectors,
create flags that contradict the opcode, and restoring watches on unreadable nodes.
"""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from harness.wire import END_OF_MULTI, OPEN_ACL, Long, Op, digest_id, encode

SESSIONS = 4
USERS = ["ann:one", "bob:two", "ann:wrong"]


class Request(NamedTuple):
    op: Op
    fields: tuple
    cut: int = 0  # This many bytes are missing from the end of the request.

    def encode(self, xid):
        whole = encode(xid, self.op, self.fields)
        return whole[: len(whole) - self.cut]


@dataclass
class Send:
    """Sends the requests at once, without waiting for replies."""

    session: int
    requests: list[Request]


@dataclass
class Reconnect:
    """Resumes the session on another server, and restores watches as of some steps ago."""

    session: int
    server: int
    steps_ago: int
    watches: list[list[str]]


@dataclass
class Replace:
    """Closes the session and opens another."""

    session: int
    server: int


class Program:
    def __init__(self, seed):
        self.random = Random(seed)
        self.home = f"/program-{seed}"  # The root's sequential siblings land here.
        self.root = f"{self.home}/r"
        self.restricts_access = seed % 2 == 0
        self.depths = {1: 8, 3: 1, 8: 1} if seed % 4 < 2 else {4: 1, 16: 1, 48: 1}

    def steps(self, count=150):
        for path in (self.home, self.root):
            yield Send(0, [Request(Op.CREATE, (path, b"", OPEN_ACL, 0))])
        for _ in range(count):
            step = self.weighted({self.send: 90, self.auth: 4, self.reconnect: 3, self.replace: 3})
            yield step(self.random.randrange(SESSIONS))

    def send(self, session):
        requests = []
        for _ in range(self.weighted(self.depths)):
            requests.append(self.request())
            # Until a new ACL is committed, ZooKeeper checks later writes against the old one.
            if requests[-1].op == Op.SET_ACL:
                break
        return Send(session, requests)

    # Each session has one identity, because with more ZooKeeper expands `auth` in hash order.
    def auth(self, session):
        return Send(session, [Request(Op.AUTH, (0, "digest", USERS[session % len(USERS)]))])

    def reconnect(self, session):
        most = 0 if self.restricts_access else 3
        watches = [
            sorted({self.valid_path() for _ in range(self.random.randint(0, most))})
            for _ in range(self.pick(3, 5))
        ]
        return Reconnect(session, self.random.randrange(3), self.random.randrange(20), watches)

    def replace(self, session):
        return Replace(session, self.random.randrange(3))

    def request(self):
        make = self.weighted(
            {
                self.create: 22,
                self.delete: 10,
                self.set_data: 10,
                self.set_acl: 4,
                self.multi: 10,
                self.read: 24,
                self.multi_read: 3,
                self.inspect: 9,
                self.add_watch: 4,
                self.find_watch: 5,
            }
        )
        request = make()
        # A ZooKeeper follower never answers a write that is cut short.
        if make in (self.read, self.add_watch, self.find_watch) and self.chance(0.02):
            return request._replace(cut=self.random.randint(1, len(encode(request.fields))))
        return request

    def create(self):
        op = self.weighted({Op.CREATE: 6, Op.CREATE2: 4, Op.CREATE_CONTAINER: 1, Op.CREATE_TTL: 1})
        if op == Op.CREATE_CONTAINER:
            flags = (4,)
        elif op == Op.CREATE_TTL:
            flags = (self.pick(5, 6), Long(self.pick(10**9, 10**9, 2**40 - 1, 2**40, 0, -1)))
        else:
            flags = (self.weighted({0: 30, 1: 8, 2: 4, 3: 4, 77: 1}),)
        return Request(op, (self.path(), self.data(), self.acl(), *flags))

    def delete(self):
        return Request(Op.DELETE, (self.path(), self.version()))

    def check(self):
        return Request(Op.CHECK, (self.path(), self.version()))

    def set_data(self):
        return Request(Op.SET_DATA, (self.path(), self.data(), self.version()))

    def set_acl(self):
        return Request(Op.SET_ACL, (self.path(), self.acl(), self.version()))

    def multi(self):
        if self.chance(0.3):
            return as_multi(Op.MULTI, self.dependent_writes())
        makers = {self.create: 20, self.delete: 8, self.set_data: 12, self.check: 8, self.read: 1}
        count = self.random.randint(0, 3)
        return as_multi(Op.MULTI, [self.weighted(makers)() for _ in range(count)])

    def dependent_writes(self):
        """Returns writes of which each succeeds only if it sees those before it."""
        parent = self.valid_path()
        chain = [
            Request(Op.CREATE2, (parent, self.data(), OPEN_ACL, 0)),
            Request(Op.CREATE, (f"{parent}/a", self.data(), OPEN_ACL, self.pick(0, 1))),
            Request(Op.SET_DATA, (parent, self.data(), 0)),
            Request(Op.CHECK, (parent, 1)),
            Request(Op.DELETE, (f"{parent}/a", 0)),
            Request(Op.DELETE, (parent, 1)),
            Request(Op.CREATE2, (parent, self.data(), self.acl(), self.pick(0, 1, 2))),
        ]
        return chain[: self.random.randint(2, len(chain))]

    def read(self, ops=(Op.EXISTS, Op.GET_DATA, Op.GET_CHILDREN, Op.GET_CHILDREN2)):
        return Request(self.pick(*ops), (self.path(), self.chance(0.6)))

    def multi_read(self):
        count = self.random.randint(1, 4)
        reads = [self.read((Op.GET_DATA, Op.GET_CHILDREN)) for _ in range(count)]
        return as_multi(Op.MULTI_READ, reads)

    def inspect(self):
        op = self.pick(
            Op.GET_ACL, Op.GET_ALL_CHILDREN_NUMBER, Op.GET_EPHEMERALS, Op.SYNC, Op.WHO_AM_I
        )
        # ZooKeeper garbles characters above U+FFFF when a sync echoes them.
        path = self.path().replace("😀", "") if op == Op.SYNC else self.path()
        return Request(op, () if op == Op.WHO_AM_I else (path,))

    def add_watch(self):
        return Request(Op.ADD_WATCH, (self.valid_path(), self.weighted({0: 10, 1: 10, 9: 1})))

    def find_watch(self):
        op = self.pick(Op.CHECK_WATCHES, Op.REMOVE_WATCHES)
        return Request(op, (self.valid_path(), self.pick(1, 2, 3, 3, 4, 5, 9)))

    def valid_path(self):
        depth = self.weighted({0: 1, 1: 12, 2: 6, 3: 1})
        names = {"a": 10, "b": 8, "größe": 3, "a0000000001": 1}
        return "/".join([self.root, *(self.weighted(names) for _ in range(depth))])

    def path(self):
        path = self.valid_path()
        if self.chance(0.95):
            return path
        endings = ["/", "//a", "/.", "/..", "/../a", "/a\0", "/\x01", "/\uffff", "/😀", "/.a", "/ "]
        return self.pick(path[1:], *(path + ending for ending in endings))

    def data(self):
        return self.pick(None, b"", b"same", self.random.randbytes(self.random.randint(1, 8)))

    def version(self):
        return self.weighted({-1: 12, 0: 4, 1: 2, 2: 1, -2: 1})

    def acl(self):
        if self.chance(0.04):
            bad = [("world", "ann"), ("digest", "ann"), ("ip", "nowhere"), ("ip", "::1/129")]
            return self.pick([], *([*OPEN_ACL, (31, *id_)] for id_ in [*bad, ("what", "")]))
        if not self.restricts_access or self.chance(0.6):
            return OPEN_ACL * self.pick(1, 1, 2)
        if self.chance(0.1):
            return [(31, "auth", None)]  # It stands alone, as ZooKeeper cannot compare a null id.
        ids = [("world", "anyone"), ("auth", "")]
        ids += [("digest", digest_id(user)) for user in USERS[:2]]
        ids += [("ip", range_) for range_ in ("127.0.0.1", "127.0.0.0/8", "127.9.0.0/16", "::1")]
        count = self.random.randint(1, 3)
        return [(self.pick(31, self.random.randrange(32)), *self.pick(*ids)) for _ in range(count)]

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]


def as_multi(op, requests):
    entries = [(request.op, False, -1, request.fields) for request in requests]
    return Request(op, (*entries, END_OF_MULTI))
