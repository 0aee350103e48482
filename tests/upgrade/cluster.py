"""Three servers, each of either release, under load from both releases' clients and kazoo."""

from contextlib import ExitStack

from harness import wait_for
from harness.deployment import number_of
from harness.ensemble import Ensemble
from harness.usage import metric
from harness.wire import Op, Session
from upgrade.load import Writer


class Cluster:
    """A `with` block bootstraps the cluster with one release, and starts the load."""

    def __init__(self, directory, first_release, releases, settings):
        self._releases = releases
        self._arguments = ["server", *(f"-D{setting}" for setting in settings)]
        self._ensemble = Ensemble([first_release.command, *self._arguments], directory)
        self.address, self.servers = self._ensemble.address, self._ensemble.servers
        self.leader, self.followers = self._ensemble.leader, self._ensemble.followers
        self.writers = []

    def __enter__(self):
        clients = {f"/{name}": (each.python, "covey") for name, each in self._releases.items()}
        clients["/kazoo"] = (self._releases["new"].python, "kazoo")
        with ExitStack() as stack:
            stack.enter_context(self._ensemble)
            stack.callback(self._print_logs)
            for root, (python, library) in clients.items():
                self.writers.append(
                    stack.enter_context(Writer(root, python, library, self.address))
                )
            self.check()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        return self._stack.__exit__(*error)

    def launch(self, server, release):
        """Starts a server, and does not wait."""
        server.start([release.command, *self._arguments])

    def start(self, server, release):
        """Starts a server, and waits as the guide to upgrades says."""
        self.launch(server, release)
        wait_for(server.mode)
        wait_for(lambda: release.run("status", "-s", self.address, status=None).returncode == 0)
        self.check()

    def replace(self, servers, release):
        """Restarts the servers one at a time. Each misses some writes."""
        for server in servers:
            server.stop()
            self.check()
            self.start(server, release)

    def lead(self, server, release):
        """Moves the leadership with that release's command."""
        release.run("members", "lead", number_of(server), "-s", self.address)
        assert self.leader() is server
        self.check()

    def check(self):
        """Checks that every writer goes on, and that every running server has their writes."""
        counts = [writer.wait_for_writes() for writer in self.writers]
        for server in self.servers:
            if server.process:
                wait_for(server.mode)
                with Session(server.address) as session:
                    for writer, count in zip(self.writers, counts, strict=True):
                        writer.assert_intact(session, count)
                    session.call(Op.CLOSE_SESSION)
                assert metric(server.address, "digest_mismatches_count") == 0

    def _print_logs(self):
        """Prints the servers' logs, which pytest shows if the test fails."""
        for server in self.servers:
            lines = (server.directory / "log").read_text().splitlines()
            kept = [line for line in lines if "wrote a snapshot" not in line]
            print(f"Server {number_of(server)}:", *kept, sep="\n")
