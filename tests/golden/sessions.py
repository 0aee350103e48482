"""Sessions that use Covey's extensions, and what a server says of its nodes."""

from harness.wire import Connection, Long, Op, Reader, Session, encode

EXTENSIONS = (int.from_bytes(b"CVYX", "big"), 1)
SUPER_LOGIN = "super:test"
SUPER_SETTING = "-DDigestAuthenticationProvider.superDigest=super:D/InIHSb7yEEbrWz8b9l71RjZJU="


class ExtendedSession(Session):
    """A session that reports no write as answered, so its server keeps every outcome."""

    def __init__(self, address, session=0, password=bytes(16)):
        Connection.__init__(self, address)
        self.send_frames([encode(0, Long(0), 40_000, Long(session), password, False, EXTENSIONS)])
        response = Reader(self.read_frame())
        _, self.timeout_ms, self.id = response.unpack("iiq")
        self.password = response.buffer()

    def write(self, serial, op, *fields):
        self.send(op, Long(serial), Long(0), *fields)
        return self.read_reply()


def log_in(session, login):
    session.call(Op.AUTH, 0, "digest", login)


def read_nodes(address):
    """Returns the data, ACL and Stat of every node, as a super user sees them."""
    nodes = {}
    with Session(address) as session:
        log_in(session, SUPER_LOGIN)

        def visit(path):
            data = session.call(Op.GET_DATA, path, False).buffer()
            reply = session.call(Op.GET_ACL, path)
            acl = reply.vector(
                lambda: [reply.integer(), reply.buffer().decode(), reply.buffer().decode()]
            )
            shown = None if data is None else data.hex()
            nodes[path] = {"data": shown, "acl": acl, **reply.stat()._asdict()}
            for name in sorted(session.children(path)):
                visit(f"{path.rstrip('/')}/{name}")

        visit("/")
        session.call(Op.CLOSE_SESSION)
    return nodes
