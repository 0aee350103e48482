"""TCP relays on loopback that can fall silent or slow down, as a bad proxy or network does."""

import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread

CHUNK_BYTES = 2**16


def endpoint(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host, int(port)


@dataclass
class Flow:
    """One direction of one connection."""

    sender: object
    receiver: object
    silent: bool = False  # A silent flow drops everything, even the sender's close.
    closed_by_sender: bool = False


class Relays:
    def __init__(self, small_buffers: bool = False):
        """Without small buffers, the kernel accepts megabytes that a gate has yet to pass."""
        self._small_buffers = small_buffers
        self.flows: list[Flow] = []
        # The key is (sender, receiver). A gate is called with each chunk's size, and the chunk is
        # held back until the gate returns.
        self.gates: dict[tuple[object, object], Callable[[int], None]] = {}
        self._sockets = []

    def close(self):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)  # This wakes the thread that waits on the socket.
            each.close()

    def open(self, caller: object, callee: object, address: str) -> str:
        """Starts a relay to `address`, and returns the relay's own address."""
        listener = socket.create_server(("127.0.0.1", 0))
        self._sockets.append(listener)
        Thread(target=self._accept, args=(listener, caller, callee, address), daemon=True).start()
        return f"127.0.0.1:{listener.getsockname()[1]}"

    def live(self, sender: object, receiver: object) -> list[Flow]:
        flows = (flow for flow in self.flows if not flow.closed_by_sender)
        return [flow for flow in flows if (flow.sender, flow.receiver) == (sender, receiver)]

    def _accept(self, listener, caller, callee, address):
        with suppress(OSError):
            while True:
                near, _ = listener.accept()
                try:
                    far = socket.create_connection(endpoint(address))
                except ConnectionError:
                    near.close()
                    continue
                self._start(Flow(caller, callee), near, far)
                self._start(Flow(callee, caller), far, near)

    def _start(self, flow, source, sink):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._small_buffers:
            source.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, CHUNK_BYTES)
        self._sockets.append(source)
        self.flows.append(flow)
        Thread(target=self._carry, args=(flow, source, sink), daemon=True).start()

    def _carry(self, flow, source, sink):
        with suppress(OSError):
            while chunk := source.recv(CHUNK_BYTES):
                if gate := self.gates.get((flow.sender, flow.receiver)):
                    gate(len(chunk))
                if not flow.silent:
                    sink.sendall(chunk)
        flow.closed_by_sender = True
        if not flow.silent:
            with suppress(OSError):
                sink.shutdown(socket.SHUT_WR)
