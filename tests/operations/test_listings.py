"""Long listings are whole while the state changes, and are made only as fast as they are read."""

import json
import re
import socket
from collections import defaultdict
from contextlib import ExitStack

import pytest

from harness.deployment import SUPER_DIGEST
from harness.web import ask
from harness.wire import END_OF_MULTI, OPEN_ACL, Connection, Long, Op, Session, four_letter_word

SUPER = {"Authorization": "digest super:test"}
EPHEMERAL = 1
# Together these are more than the kernel buffers for one connection.
PATHS = [f"/{number:04}{'x' * 1500}" for number in range(4500)]
IDLE_SESSIONS = 300


def create_and_watch(session, paths):
    for start in range(0, len(paths), 300):
        batch = paths[start : start + 300]
        creates = (((Op.CREATE, False, -1), path, b"", OPEN_ACL, EPHEMERAL) for path in batch)
        session.call(Op.MULTI, *creates, END_OF_MULTI)
        session.call(Op.SET_WATCHES, Long(session.last_zxid), batch, [], [])


@pytest.fixture
def http(deployment):
    return f"127.0.0.1:{deployment.port()}"


@pytest.fixture
def server(deployment, http):
    settings = ["4lw.commands.whitelist=*", "maxClientCnxns=0", SUPER_DIGEST]
    return deployment.standalone(*settings, f"admin.serverPort={http.partition(':')[2]}")


def begin(cleanup, address, request):
    """Sends a request, and waits for the first byte of its response."""
    caller = cleanup.enter_context(Connection(address))
    caller.socket.sendall(request)
    caller.socket.shutdown(socket.SHUT_WR)
    caller.socket.recv(1, socket.MSG_PEEK)
    return caller


def outline(text):
    """Returns the indented lines under each heading."""
    items = defaultdict(list)
    for line in text.splitlines():
        if not line.startswith("\t"):
            heading = line
        else:
            items[heading].append(line[1:])
    return items


def test_listings_are_whole_while_the_state_changes(server, http):
    with ExitStack() as cleanup:
        owner, leaver, comer = (cleanup.enter_context(Session(server.address)) for _ in range(3))
        create_and_watch(leaver, [f"/gone-{number}" for number in range(1000)])
        create_and_watch(owner, PATHS)
        callers = [begin(cleanup, server.address, word) for word in (b"dump", b"wchc", b"wchp")]
        request = b"GET /commands/wchc HTTP/1.0\r\nAuthorization: digest super:test\r\n\r\n"
        callers.append(begin(cleanup, http, request))

        assert four_letter_word(server.address, "ruok") == "imok"
        leaver.send(Op.CLOSE_SESSION)
        leaver.input.read()
        create_and_watch(comer, [f"/new-{number}" for number in range(3000)])
        dump, wchc, wchp, commands = (caller.input.read().decode() for caller in callers)

        assert sorted(outline(dump)[f"{owner.id:#x}:"]) == PATHS
        # The end of the listing was made after the change, although its start had arrived before.
        assert f"{leaver.id:#x}" not in dump.partition("Connections dump:")[2]
        assert f"{owner.id:#x}" in dump.partition("Connections dump:")[2]
        assert sorted(outline(wchc)[f"{owner.id:#x}"]) == PATHS
        watchers = outline(wchp)
        assert all(watchers[path] == [f"{owner.id:#x}"] for path in PATHS)
        watched = json.loads(commands.partition("\r\n\r\n")[2])["session_id_to_watched_paths"]
        assert sorted(watched[str(owner.id)]) == PATHS

        owned = ask(http, "/commands/dump", SUPER).json["session_id_to_ephemeral_paths"]
        assert sorted(owned[str(owner.id)]) == PATHS


def test_connections_are_listed_once_each(server, http):
    with ExitStack() as cleanup:
        ids = [cleanup.enter_context(Session(server.address)).id for _ in range(IDLE_SESSIONS)]
        listed = re.findall(r"sid=(\w+)", four_letter_word(server.address, "cons"))
        assert listed == [hex(each) for each in ids]
        connections = ask(http, "/commands/cons").json["connections"]
        assert [each["session_id"] for each in connections if each["interest_ops"]] == ids
        assert ask(http, "/commands/cons", method="HEAD").text == ""
        assert ask(http, "/commands/wchp", SUPER).json["path_to_session_ids"] == {}
