"""Covey servers that a test sets up one by one, as an operator would, each with its own zoo.cfg."""

import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

from kazoo.client import KazooClient

from harness import ensemble, wait_for
from harness.ensemble import Server, free_ports

SUPER = [("digest", "super:test")]
SUPER_DIGEST = "DigestAuthenticationProvider.superDigest=super:D/InIHSb7yEEbrWz8b9l71RjZJU="


class Deployment:
    def __init__(self, directory: Path):
        self.directory = directory
        self.servers: dict[int, Server] = {}
        self._ports = iter(free_ports(30))
        self._clients = []

    def close(self):
        for client in self._clients:
            client.stop()
            client.close()
        for server in self.servers.values():
            server.kill()

    def port(self):
        return next(self._ports)

    def file(self, name, content):
        (self.directory / name).write_text(content)
        return self.directory / name

    def key_setting(self):
        """Returns the setting that names the servers' shared key, and makes the key if need be."""
        key = self.directory / "key"
        if not key.exists():
            subprocess.run(["covey", "keygen", key], check=True, capture_output=True)
        return f"quorum.keyFile={key}"

    def server(self, number):
        if number not in self.servers:
            home = self.directory / str(number)
            (home / "data").mkdir(parents=True, mode=0o700)
            (home / "data" / "myid").write_text(f"{number}\n")
            client, quorum = (f"127.0.0.1:{self.port()}" for _ in range(2))
            self.servers[number] = Server(home, client, quorum, self.port())
        return self.servers[number]

    def line(self, number, role="participant"):
        """Returns the server's server.N line."""
        server = self.server(number)
        peer = f"{server.quorum_address}:{server.election_port}"
        return f"server.{number}={peer}:{role};{server.address}"

    def lines(self, *numbers):
        return [self.line(number) for number in numbers]

    def launch(self, number, *settings, command=None):
        """Starts or restarts the server with these settings, and does not wait for it."""
        server = self.server(number)
        server.kill()
        own = [f"dataDir={server.directory}/data", f"clientPort={server.address.split(':')[1]}"]
        server.settings.write_text("\n".join([*own, *settings]))
        server.start(command or ensemble.covey())
        return server

    def standalone(self, *settings, command=None):
        server = self.launch(1, *settings, command=command)
        wait_for(server.mode)
        return server

    def ensemble(self, *settings):
        servers = [self.launch(n, *self.lines(1, 2, 3), *settings) for n in (1, 2, 3)]
        for server in servers:
            wait_for(server.mode)
        return servers

    def leader(self):
        """Waits for a leader, and returns its id."""
        running = {number: server for number, server in self.servers.items() if server.process}
        return wait_for(lambda: next((n for n, s in running.items() if s.mode() == "leader"), None))

    def refusal(self, number, *settings):
        """Starts a server that must refuse to start, and returns what it logged."""
        server = self.launch(number, *settings)
        assert server.process.wait(timeout=10) == 1
        server.kill()
        return server.output()

    def kazoo(self, *addresses, **options):
        retry = {"max_tries": -1, "delay": 0.02, "max_delay": 0.2}
        client = KazooClient(list(addresses), connection_retry=retry, **options)
        self._clients.append(client)
        client.start()
        return client


@contextmanager
def kazoo_client(servers, **options):
    """Yields a kazoo client that has connected, and closes it afterwards."""
    with closing(KazooClient(servers, **options)) as client:
        client.start()
        try:
            yield client
        finally:
            client.stop()


def log_of(server):
    return (server.directory / "log").read_text()


def number_of(server):
    return int(server.directory.name)


def wait_for_output(server, text):
    """Waits until the server has logged the text since its latest start."""
    try:
        wait_for(lambda: text in server.output())
    except TimeoutError:
        raise TimeoutError(f"{text!r} is not in:\n{server.output()}") from None


def wait_for_log(server, text):
    """Waits until the text is in the server's log, which also holds its earlier runs."""
    wait_for(lambda: text in log_of(server), timeout=10)


def zookeeper_cli(address, commands, *options):
    """Runs the commands in ZooKeeper's command-line client, and returns what it prints."""
    command = ensemble.zookeeper_class("ZooKeeperMain", *ensemble.QUICK_JVM, *options)
    return subprocess.run(
        [*command, "-server", address],
        input="".join(f"{line}\n" for line in [*commands, "quit"]),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=60,
        check=True,
    ).stdout
