"""Processes that run commands through one language's client.

Each program in drivers/ reads a command as one line of percent-encoded words, and answers with one:
the result's words, or "!" and the name of a status. It has one client, and at most one hold,
barrier, registration and view. Timeouts are in milliseconds.
"""

import select
import subprocess
from urllib.parse import quote, unquote_to_bytes


class Actor:
    def __init__(self, command):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def connect(self, address, session_timeout_ms=10_000):
        [session] = self.ask("connect", address, session_timeout_ms)
        assert int(session)

    def send(self, *words):
        line = " ".join(quote(word if isinstance(word, bytes) else str(word)) for word in words)
        self.process.stdin.write(f"{line}\n".encode())

    def has_answered(self, timeout):
        return bool(select.select([self.process.stdout], [], [], timeout)[0])

    def receive(self):
        assert self.has_answered(60), f"{self.process.args} did not answer"
        line = self.process.stdout.readline()
        assert line, f"{self.process.args} ended"
        return [unquote_to_bytes(word) for word in line.split()]

    def ask(self, *words):
        self.send(*words)
        return self.receive()
