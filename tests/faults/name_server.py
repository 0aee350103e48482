"""A name server on loopback that gives every name the address 127.0.0.1, or misbehaves."""

import socket
import struct
import threading
from collections import Counter

ANSWER, FAILURE, NO_SUCH_NAME = 0, 2, 3  # Response codes.
_HEADER_BYTES = 12
_TYPE_A = b"\0\1"


class NameServer:
    def __init__(self) -> None:
        self.delay = 0.0
        self.code: int | None = ANSWER  # With None, the server does not respond.
        self.lookups: Counter[str] = Counter()  # The key is the first label of the name.
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 53))
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            query, caller = self._socket.recvfrom(512)
            question = query[_HEADER_BYTES : query.index(b"\0", _HEADER_BYTES) + 5]
            wants_ipv4 = question[-4:-2] == _TYPE_A
            self.lookups[question[1 : 1 + question[0]].decode()] += wants_ipv4
            if (code := self.code) is None:
                continue
            has_record = wants_ipv4 and code == ANSWER
            response = query[:2] + struct.pack("!5H", 0x8180 | code, 1, has_record, 0, 0) + question
            if has_record:
                response += struct.pack("!3HIH4B", 0xC000 | _HEADER_BYTES, 1, 1, 0, 4, 127, 0, 0, 1)
            timer = threading.Timer(self.delay, self._socket.sendto, (response, caller))
            timer.daemon = True
            timer.start()
