"""Sessions that watch while a program works."""

import selectors
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice

from bench.clients.scenario import Scenario
from harness.ensemble import Ensemble
from harness.wire import EVENT_XID, Op, Session, encode

RECURSIVE = 1


@contextmanager
def watching(scenario: Scenario, ensemble: Ensemble, root: str) -> Iterator[None]:
    """Keeps watchers connected. In a registry, each lists the root again at every event."""
    lists = scenario.step == "registry"
    with ExitStack() as cleanup, selectors.DefaultSelector() as selector:
        for server in islice(cycle(ensemble.servers), scenario.watchers):
            session = cleanup.enter_context(Session(server.address))
            session.call(Op.SYNC, root)
            session.call(
                *((Op.GET_CHILDREN, root, True) if lists else (Op.ADD_WATCH, root, RECURSIVE))
            )
            selector.register(session.socket, selectors.EVENT_READ, bytearray())
        over = threading.Event()
        thread = threading.Thread(target=read_events, args=[selector, over, lists and root])
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()


def read_events(
    selector: selectors.BaseSelector, over: threading.Event, listed: str | bool
) -> None:
    request = encode(encode(1, Op.GET_CHILDREN, listed, True))
    while not over.is_set():
        for (socket, _, _, unread), _ in selector.select(0.1):
            arrived = socket.recv(1 << 18)
            if not arrived:
                raise ConnectionError("a watcher was disconnected")
            if listed:
                unread.extend(arrived)
                socket.sendall(request * take_events(unread))


def take_events(unread: bytearray) -> int:
    """Drops the whole frames, and returns how many were events."""
    events = 0
    while len(unread) >= (size := 4 + int.from_bytes(unread[:4], "big")):
        events += unread[4:8] == encode(EVENT_XID)
        del unread[:size]
    return events
