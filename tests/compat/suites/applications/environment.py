"""What an application's test needs: the ensemble, its faults, and the application's processes."""

import socket
import subprocess
from contextlib import ExitStack

from harness import ensemble, wait_for
from harness.compilers import CHECKOUT, javac
from harness.deployment import Deployment
from languages.actors import Actor

INSTALLED = CHECKOUT / "build" / "applications"
DRIVERS = CHECKOUT / "tests" / "languages" / "drivers"


def eventually(condition):
    """Polls slowly and for long, because applications start slowly and each query costs CPU."""
    return wait_for(condition, timeout=90, every=0.2)


class Environment:
    def __init__(self, deployment: Deployment, cleanup: ExitStack):
        self.deployment = deployment
        self.cleanup = cleanup
        self.directory = deployment.directory
        # The limit shortens the wait for an application that asks for a long session and dies.
        self._servers = deployment.ensemble("tickTime=2000", "maxSessionTimeout=20000")
        self.addresses = [server.address for server in self._servers]
        self.client = deployment.kazoo(*self.addresses, command_retry={"max_tries": 8})

    def kill_leader(self):
        """Kills the leader, and leaves it down."""
        self.deployment.server(self.deployment.leader()).kill()

    def restart_servers(self):
        """Restarts the servers in turn, so that every client moves its session and its watches."""
        for server in sorted(self._servers, key=lambda server: server.process is not None):
            server.kill()
            server.start(ensemble.covey())
            wait_for(server.mode)

    def sessions(self, path):
        """Returns the session that owns each child of the node."""
        return self.client.retry(self._sessions, path)

    def _sessions(self, path):
        self.client.sync("/")
        names = self.client.get_children(path) if self.client.exists(path) else []
        stats = {name: self.client.exists(f"{path}/{name}") for name in names}
        return {name: stat.ephemeralOwner for name, stat in stats.items() if stat}

    def start(self, name, *command):
        with (self.directory / f"{name}.log").open("w") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.directory)
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.kill)
        return process

    def actor(self, *command):
        actor = Actor(command)
        self.cleanup.enter_context(actor.process)
        self.cleanup.callback(actor.process.kill)
        return actor

    def java(self, application, *sources):
        """Compiles against the application. Returns a `java` command that lacks only its class."""
        path = f"{self.directory}:{INSTALLED / application}/*"
        javac(self.directory, path, DRIVERS / "Driver.java", *sources)
        # Dubbo publishes the address of the host's name, and keeps caches in the home directory.
        hosts = self.deployment.file("hosts", f"127.0.0.1 localhost {socket.gethostname()}\n")
        properties = [
            f"-Djdk.net.hosts.file={hosts}",
            f"-Duser.home={self.directory}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        ]
        return ["java", *ensemble.QUICK_JVM, *properties, "-cp", path]
