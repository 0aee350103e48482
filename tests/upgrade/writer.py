"""A client that holds a lock and an ephemeral node, and writes until its input ends.

Usage: writer.py covey|kazoo SERVERS ROOT

It prints its session id, and then answers each line of input with its count of acknowledged writes.
Any error ends it. Either release's Python runs it, so it imports nothing from the tests.
"""

import select
import sys
from contextlib import closing

SESSION_TIMEOUT = 20
PAUSE = 0.005  # The pause between writes leaves the servers time on two cores.


class CoveyWriter:
    def __init__(self, servers, root):
        import covey

        self.root = root
        self.client = covey.connect(servers, session_timeout=SESSION_TIMEOUT)
        self.client.create(f"{root}/writes", parents=True)
        self.client.create(f"{root}/alive", ephemeral=True)
        self.hold = self.client.lock(f"{root}/lock")

    def session(self):
        return self.client.session_id

    def write(self, number):
        path = f"{self.root}/writes/{number}"
        with self.client.transaction(fence=self.hold) as transaction:
            transaction.create(path, b"%d" % number)
            transaction.set(f"{self.root}/writes", b"", version=number)
        if hasattr(self.client, "counter"):  # Release 0.1.0 has none.
            assert self.client.counter(f"{self.root}/count").add(1) == number + 1
        return self.client.get(path).data

    def close(self):
        self.hold.release()
        self.client.close()


class KazooWriter:
    """Kazoo loses the requests that are under way when its server stops, so this repeats them."""

    def __init__(self, servers, root):
        from kazoo.client import KazooClient

        self.root = root
        retry = {"max_tries": -1, "delay": 0.02, "max_delay": 0.2}
        self.client = KazooClient(
            servers,
            timeout=SESSION_TIMEOUT,
            connection_retry=retry,
            command_retry=retry | {"ignore_expire": False, "deadline": SESSION_TIMEOUT},
        )
        self.client.start()
        self._session = self.client.client_id[0]
        self.client.create(f"{root}/writes", makepath=True)
        self.client.create(f"{root}/alive", ephemeral=True)
        self.lock = self.client.Lock(f"{root}/lock")
        self.lock.acquire()

    def session(self):
        """Kazoo gives no id while it reconnects."""
        self._session = (self.client.client_id or [self._session])[0]
        return self._session

    def write(self, number):
        path = f"{self.root}/writes/{number}"
        attempts = []

        def attempt():
            attempts.append(number)
            if len(attempts) > 1 and self.client.exists(path):
                return
            transaction = self.client.transaction()
            transaction.check(f"{self.root}/lock/{self.lock.node}", -1)
            transaction.create(path, b"%d" % number)
            transaction.set_data(f"{self.root}/writes", b"", version=number)
            results = transaction.commit()
            assert not any(isinstance(result, Exception) for result in results), results

        self.client.retry(attempt)
        return self.client.retry(self.client.get, path)[0]

    def close(self):
        assert self.lock.release()
        self.client.stop()


def main(library, servers, root):
    with closing({"covey": CoveyWriter, "kazoo": KazooWriter}[library](servers, root)) as writer:
        session = writer.session()
        print(session, flush=True)
        count = 0
        while True:
            assert writer.write(count) == b"%d" % count
            assert writer.session() == session
            count += 1
            if select.select([sys.stdin], [], [], PAUSE)[0]:
                if not sys.stdin.readline():
                    return
                print(count, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
