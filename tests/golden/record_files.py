"""Records two data directories and a backup, with the `covey` on PATH."""

import json
import shutil
import subprocess
from contextlib import suppress

from golden.sessions import SUPER_SETTING, ExtendedSession, log_in, read_nodes
from harness import wait_for
from harness.ensemble import Ensemble, covey
from harness.wire import END_OF_MULTI, OPEN_ACL, Long, Op, Session, SessionExpired

LONGEST_TTL_MS = 2**40 - 1
SETTINGS = (SUPER_SETTING, "-DextendedTypesEnabled=true", "-Dznode.container.checkIntervalMs=20")


def run_command(server, *arguments):
    subprocess.run(["covey", *map(str, arguments), "--servers", server.address], check=True)


def fill(address, root):
    """Makes every kind of node and transaction, and returns the session that stays open."""
    with Session(address) as session:
        log_in(session, "ann:secret")
        session.create(root, b"first")
        session.set(root, b"second")
        session.create(f"{root}/null", None)
        session.create(f"{root}/item-", b"\x00\xff", flags=2)
        session.call(Op.CREATE, f"{root}/private", b"hers", [(31, "auth", "")], 0)
        session.call(
            Op.SET_ACL, f"{root}/null", [(1, "world", "anyone"), (18, "ip", "10.0.0.0/8")], 0
        )
        session.call(Op.CREATE_CONTAINER, f"{root}/container", b"", OPEN_ACL, 4)
        session.call(Op.CREATE_TTL, f"{root}/ttl", b"", OPEN_ACL, 5, Long(LONGEST_TTL_MS))
        session.call(Op.CREATE_TTL, f"{root}/spent", b"", OPEN_ACL, 5, Long(1))
        wait_for(lambda: b"spent" not in session.call(Op.GET_CHILDREN, root, False).rest)
        session.create(f"{root}/closed", flags=1)
        session.call(Op.CLOSE_SESSION)
    with suppress(SessionExpired):
        Session(address, resume=session)

    def check(version):
        return (Op.CHECK, False, -1, root, version)

    writes = [
        (Op.CREATE2, f"{root}/ephemeral", b"alive", OPEN_ACL, 1),
        (Op.DELETE, f"{root}/missing", -1),
        (Op.MULTI, check(1), (Op.SET_DATA, False, -1, root, b"third", 1), END_OF_MULTI),
        (Op.MULTI, check(2), check(7), END_OF_MULTI),
    ]
    with ExtendedSession(address) as keeper:
        replies = [keeper.write(serial, *write) for serial, write in enumerate(writes, 1)]
    outcomes = [
        {"op": write[0], "error": reply.error, "body": reply.body.hex()}
        for write, reply in zip(writes, replies, strict=True)
    ]
    return {"id": keeper.id, "password": keeper.password.hex(), "outcomes": outcomes}


def save_answers(file, nodes, sessions):
    def lines(values):
        return ",\n".join(f"    {value}" for value in values)

    node_lines = lines(f"{json.dumps(path)}: {json.dumps(node)}" for path, node in nodes.items())
    session_lines = lines(map(json.dumps, sessions))
    file.write_text(
        f'{{\n  "nodes": {{\n{node_lines}\n  }},\n  "sessions": [\n{session_lines}\n  ]\n}}\n'
    )


def save_directory(server, sessions, target):
    save_answers(target.with_suffix(".json"), read_nodes(server.address), sessions)
    server.stop()
    shutil.copytree(server.data, target)
    for segment in target.glob("log.*"):
        # The last record may itself end with zeros, so a few stay.
        contents = segment.read_bytes()
        segment.write_bytes(contents[: len(contents.rstrip(b"\0")) + 64])


def record_standalone(scratch, target):
    with Ensemble(covey(*SETTINGS), scratch, size=1) as running:
        (server,) = running.servers
        sessions = [fill(server.address, "/early")]
        save_answers(target / "backup.json", read_nodes(server.address), sessions)
        run_command(server, "backup", target / "backup")
        server.stop()
        running.start()
        sessions.append(fill(server.address, "/late"))
        save_directory(server, sessions, target / "standalone")


def record_member(scratch, target):
    command = covey(*SETTINGS, "-DreconfigEnabled=true", "-DstandaloneEnabled=false")
    with Ensemble(command, scratch) as running:
        first, second, third = running.servers
        sessions = [fill(first.address, "/early")]
        run_command(first, "members", "remove", 3)
        third.stop()
        run_command(first, "backup", scratch / "backup")  # A backup begins with a snapshot.
        first.stop()
        first.start(command)
        wait_for(first.mode)
        run_command(first, "members", "remove", 2)
        second.stop()
        wait_for(first.mode)
        sessions.append(fill(first.address, "/late"))
        save_directory(first, sessions, target / "member")
