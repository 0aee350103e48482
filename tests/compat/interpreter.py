"""Runs a program's steps on one ensemble, and tells what each session saw in comparable terms."""

import time
from typing import NamedTuple

from compat.programs import SESSIONS, Reconnect, Replace, Request, Send
from harness.wire import EVENT_XID, Long, Op, Reader, Session

CREATES = {Op.CREATE, Op.CREATE2, Op.CREATE_CONTAINER, Op.CREATE_TTL}
WRITES = {*CREATES, Op.DELETE, Op.SET_DATA, Op.SET_ACL, Op.MULTI}


class Event(NamedTuple):
    path: bytes
    type: int
    state: int
    zxid: int


class Answer(NamedTuple):
    op: Op
    error: int
    result: object


class Labels(dict):
    """Numbers values in the order in which they first appear. 0 and -1 stand for themselves."""

    def __missing__(self, value):
        return value if value in (0, -1) else self.setdefault(value, len(self) + 1)


def may_write(step):
    return not isinstance(step, Send) or any(request.op in WRITES for request in step.requests)


class Interpreter:
    def __init__(self, ensemble):
        self.addresses = [server.address for server in ensemble.servers]
        self.sessions = [Session(self.addresses[index % 3]) for index in range(SESSIONS)]
        self.zxids = Labels()
        self.owners = Labels()
        self.newest_zxid = 0
        self.zxid_after_step = []

    def close(self):
        for session in self.sessions:
            with session:
                session.send(Op.CLOSE_SESSION)

    def run(self, step):
        """Returns a list for each session: its events and answers, in order of arrival."""
        seen = [[] for _ in self.sessions]
        session = self.sessions[step.session]
        match step:
            case Send():
                seen[step.session] = self.exchange(session, step.requests)
            case Reconnect():
                session.close()
                session = Session(self.addresses[step.server], resume=session)
                self.sessions[step.session] = session
                since = Long(self.zxid_after_step[-1 - step.steps_ago :][0])
                op = Op.SET_WATCHES if len(step.watches) == 3 else Op.SET_WATCHES2
                seen[step.session] = self.exchange(session, [Request(op, (since, *step.watches))])
            case Replace():
                with session:
                    seen[step.session] = self.exchange(session, [Request(Op.CLOSE_SESSION, ())])
                self.sessions[step.session] = Session(self.addresses[step.server])

        if may_write(step):  # An event that a read set off would show in a later step.
            for items, events in zip(seen, self.catch_up(), strict=True):
                items.extend(events)
        self.zxid_after_step.append(self.newest_zxid)
        # The session's ephemeral nodes are removed in no particular order.
        if isinstance(step, Replace):
            for items in seen:
                items.sort(key=lambda item: item if isinstance(item, Event) else (b"\xff",))
        return [list(map(self.labelled, items)) for items in seen]

    def labelled(self, item):
        """Labels an event's zxid. It is called after a step, since any session may hear first."""
        return item._replace(zxid=self.zxids[item.zxid]) if isinstance(item, Event) else item

    def exchange(self, session, requests):
        session.send_frames(request.encode(xid) for xid, request in enumerate(requests, 1))
        seen = []
        for xid, request in enumerate(requests, 1):
            reply = self.read_reply(session, seen)
            assert reply.xid == xid
            self.newest_zxid = max(self.newest_zxid, reply.zxid)
            body = Reader(reply.body)
            result = None if reply.error else self.result(request.op, body)
            assert not body.rest, reply
            seen.append(Answer(request.op, reply.error, result))
        return seen

    def catch_up(self):
        """Collects events until every server has applied all that any has answered."""
        events = [[] for _ in self.sessions]
        behind = list(zip(self.sessions, events, strict=True))
        deadline = time.monotonic() + 30
        while behind:
            assert time.monotonic() < deadline, "a server stays behind"
            for session, _ in behind:
                session.send(Op.WHO_AM_I)
            behind = [each for each in behind if self.read_reply(*each).zxid < self.newest_zxid]
        return events

    def read_reply(self, session, events):
        while (reply := session.read_reply()).xid == EVENT_XID:
            body = Reader(reply.body)
            type_, state = body.unpack("ii")
            events.append(Event(body.buffer(), type_, state, reply.zxid))
        return reply

    def result(self, op, body):
        def stat():
            return self.comparable(body.stat())

        def names():
            return sorted(body.vector(body.buffer))

        def acl():
            return body.vector(lambda: (body.integer(), body.buffer(), body.buffer()))

        def identities():
            return sorted(body.vector(lambda: (body.buffer(), body.buffer())))

        def entries():
            found = []
            while not (header := body.unpack("i?i"))[1]:
                found.append((header, self.result(Op(header[0]), body)))
            return [*found, header]

        layouts = {
            (Op.CREATE, Op.SYNC): [body.buffer],
            (Op.CREATE2, Op.CREATE_CONTAINER, Op.CREATE_TTL, Op.GET_DATA): [body.buffer, stat],
            (Op.EXISTS, Op.SET_DATA, Op.SET_ACL): [stat],
            (Op.GET_ACL,): [acl, stat],
            (Op.GET_CHILDREN, Op.GET_EPHEMERALS): [names],
            (Op.GET_CHILDREN2,): [names, stat],
            (Op.GET_ALL_CHILDREN_NUMBER, Op.ADD_WATCH, Op.ERROR): [body.integer],
            (Op.MULTI, Op.MULTI_READ): [entries],
            (Op.WHO_AM_I,): [identities],
        }
        return [field() for ops, fields in layouts.items() if op in ops for field in fields]

    def comparable(self, stat):
        return stat._replace(
            czxid=self.zxids[stat.czxid],
            mzxid=self.zxids[stat.mzxid],
            pzxid=self.zxids[stat.pzxid],
            ctime=stat.ctime > 0,
            mtime=stat.mtime >= stat.ctime,
            ephemeral_owner=self.owners[stat.ephemeral_owner],
        )
