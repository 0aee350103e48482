"""Writers that run throughout a test, and the check that nothing of theirs is lost."""

import subprocess
from pathlib import Path

from harness import wait_for
from harness.wire import Op

WRITES_PER_STEP = 20


class Writer:
    """One process of writer.py. As a context manager, it must also end without an error."""

    def __init__(self, root, python, library, servers):
        self.root = root
        self._process = subprocess.Popen(
            [python, Path(__file__).with_name("writer.py"), library, servers, root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._session = None

    def __enter__(self):
        self._session = self._read_number() % 2**64
        return self

    def __exit__(self, error, *_):
        with self._process:
            try:
                if not error:
                    self._process.stdin.close()
                    assert self._process.wait(timeout=30) == 0, f"{self.root} ended with an error"
            finally:
                self._process.kill()

    def wait_for_writes(self):
        """Returns the count of acknowledged writes, once it has grown."""
        wanted = self._count() + WRITES_PER_STEP
        wait_for(lambda: self._count() >= wanted)
        return self._count()

    def assert_intact(self, session, acknowledged):
        """The session's server must have those writes, the ephemeral node and the lock."""

        def children(name):
            reply = session.call(Op.GET_CHILDREN2, f"{self.root}/{name}", False)
            return [child.decode() for child in reply.vector(reply.buffer)], reply.stat()

        def owner(name):
            stat = session.call(Op.EXISTS, f"{self.root}/{name}", False).stat()
            return stat.ephemeral_owner % 2**64

        session.call(Op.SYNC, self.root)
        writes, stat = children("writes")
        assert sorted(map(int, writes)) == list(range(stat.version))
        assert stat.version >= acknowledged
        assert owner("alive") == self._session
        assert {owner(f"lock/{name}") for name in children("lock")[0]} == {self._session}

    def _count(self):
        assert self._process.poll() is None, f"{self.root} ended with an error"
        print(file=self._process.stdin, flush=True)
        return self._read_number()

    def _read_number(self):
        line = self._process.stdout.readline()
        assert line, f"{self.root} ended with an error"
        return int(line)
