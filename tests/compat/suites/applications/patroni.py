"""Patroni, with a PostgreSQL primary and a synchronous standby."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from compat.suites.applications.environment import INSTALLED, eventually

CLUSTER = "/service/shop"
# PostgreSQL does not run as root, which `isolate` may have made us.
AS_NOBODY = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []
# The three times are the shortest that Patroni allows.
POLICY = {"ttl": 20, "loop_wait": 1, "retry_timeout": 3, "synchronous_mode": True}


class Node:
    def __init__(self, env, name):
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self._data = env.directory / name
        self._port = env.deployment.port()
        api, database = f"127.0.0.1:{env.deployment.port()}", f"127.0.0.1:{self._port}"
        settings = {
            "scope": "shop",
            "name": name,
            "zookeeper": {"hosts": env.addresses},
            "restapi": {"listen": api, "connect_address": api},
            "bootstrap": {"dcs": POLICY, "initdb": ["no-sync", {"locale": "C"}]},
            "watchdog": {"mode": "off"},
            "postgresql": {
                "listen": database,
                "connect_address": database,
                "bin_dir": str(self._programs),
                "data_dir": str(self._data),
                "pgpass": f"{self._data}.pgpass",
                "authentication": {
                    "superuser": {"username": "postgres"},
                    "replication": {"username": "replicator"},
                },
                "pg_hba": [
                    "host all all 127.0.0.1/32 trust",
                    "host replication all samehost trust",
                ],
                "parameters": {"unix_socket_directories": ""},
                "basebackup": {"checkpoint": "fast"},
            },
        }
        file = env.deployment.file(f"{name}.yml", json.dumps(settings))
        self._patroni = env.start(name, *AS_NOBODY, INSTALLED / "patroni/bin/patroni", file)
        env.cleanup.callback(self.kill)

    def kill(self):
        """PostgreSQL would outlive Patroni. SIGQUIT ends all its processes with no checkpoint."""
        if self._patroni.returncode is None:
            self._patroni.kill()
            self._patroni.wait()
            with suppress(FileNotFoundError, ProcessLookupError):
                os.kill(int((self._data / "postmaster.pid").read_text().split()[0]), signal.SIGQUIT)

    def sql(self, statement):
        """Returns what psql prints, which is nothing if the statement fails."""
        server = f"postgresql://postgres@127.0.0.1:{self._port}"
        command = [self._programs / "psql", "-XAt", "--command", statement, server]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=30, check=False)
        return done.stdout.strip()

    def is_primary(self):
        return self.sql("SELECT pg_is_in_recovery()") == "f"


def read(env, name):
    return env.client.retry(env.client.get, f"{CLUSTER}/{name}")[0]


def change_policy(env, nodes, work_mem):
    """Returns once every node has read the change from Covey and applied it."""
    policy = POLICY | {"postgresql": {"parameters": {"work_mem": work_mem}}}
    env.client.retry(env.client.set, f"{CLUSTER}/config", json.dumps(policy).encode())
    eventually(lambda: all(node.sql("SHOW work_mem") == work_mem for node in nodes))


def test_patroni(env):
    old = Node(env, "old")
    eventually(old.is_primary)
    new = Node(env, "new")
    eventually(lambda: "sync" in env.sessions(CLUSTER))
    eventually(lambda: json.loads(read(env, "sync")).get("sync_standby") == "new")
    assert old.sql("CREATE TABLE orders AS SELECT 1 AS number") == "SELECT 1"
    sessions = env.sessions(f"{CLUSTER}/members")

    # The primary keeps its session and its lock.
    env.kill_leader()
    change_policy(env, [old, new], "5MB")
    assert old.sql("INSERT INTO orders VALUES (2)") == "INSERT 0 1"
    env.restart_servers()
    change_policy(env, [old, new], "6MB")
    assert old.sql("INSERT INTO orders VALUES (3)") == "INSERT 0 1"
    assert env.sessions(f"{CLUSTER}/members") == sessions
    assert env.sessions(CLUSTER)["leader"] == sessions["old"]
    assert not new.is_primary()

    # The primary dies with the leader, and the standby takes over with every committed row.
    old.kill()
    env.kill_leader()
    eventually(new.is_primary)
    assert env.sessions(CLUSTER)["leader"] == sessions["new"]
    assert new.sql("INSERT INTO orders VALUES (4)") == "INSERT 0 1"
    assert new.sql("SELECT number FROM orders ORDER BY 1").split() == ["1", "2", "3", "4"]
    # A demotion and promotion along the way would have used up another timeline.
    assert new.sql("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)") == "00000002"
