"""Sends requests to Covey's HTTP port, and starts servers that open it."""

import json
from contextlib import closing
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from pathlib import Path

from harness.ensemble import Ensemble, Server, covey, free_ports


@dataclass
class Response:
    status: int
    headers: Message
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def ask(address: str, target: str, headers=None, method="GET", body=None) -> Response:
    with closing(HTTPConnection(address, timeout=10)) as connection:
        connection.request(method, target, body, headers or {})
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read().decode())


def metrics(address: str) -> dict[str, float]:
    """Returns the value of each series in /metrics. A key is the name with any labels."""
    lines = ask(address, "/metrics").text.splitlines()
    return {name: float(value) for name, value in (s.split() for s in lines if s[0] != "#")}


class WebEnsemble(Ensemble):
    """Each server has an admin port. `{home}` in a setting stands for the server's directory."""

    def __init__(self, directory: Path, *settings: str) -> None:
        super().__init__(covey(), directory)
        taken = "".join(server.settings.read_text() for server in self.servers)
        self._ports = [port for port in free_ports(12) if str(port) not in taken]
        for server, port in zip(self.servers, self._ports, strict=False):
            lines = ["admin.enableServer=true", f"admin.serverPort={port}", *settings]
            with server.settings.open("a") as file:
                file.writelines(f"{line}\n".format(home=server.directory) for line in lines)

    def id_of(self, server: Server) -> int:
        return self.servers.index(server) + 1

    def http(self, server: Server) -> str:
        return f"127.0.0.1:{self._ports[self.servers.index(server)]}"
