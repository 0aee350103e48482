"""The rows for an operator's commands."""

import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from bench.measures import load, start_seconds
from bench.rows import Samples
from bench.system import COMMANDS, SystemUnderTest
from bench.table import Sample
from harness import ensemble
from harness.wire import Session


def is_covey(system: SystemUnderTest) -> bool:
    return system.command[0] == "covey"


def run_ms(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return 1000 * (time.perf_counter() - began)


def zookeeper_data(system: SystemUnderTest) -> Path:
    """Returns the files of a ZooKeeper leader with many nodes. They are kept for later runs."""
    kept = system.directory / f"zookeeper-{system.effort.many_nodes}-nodes"
    if not kept.exists():
        system.close()
        command = COMMANDS["zookeeper"]
        with closing(SystemUnderTest(command, system.directory, system.effort)) as zookeeper:
            servers = zookeeper.unstarted()
            servers.start()
            load(servers.address, workload="create", keys=system.effort.many_nodes, keep=True)
            leader = servers.leader()
            servers.kill()
            (leader.directory / "data/version-2").rename(kept)
    return kept


def archive(system: SystemUnderTest) -> Samples:
    """Each of Covey's figures stands beside the time that ZooKeeper needs to restart."""
    nodes = f"{system.effort.many_nodes:,} nodes"
    source = zookeeper_data(system)
    servers = system.unstarted()
    directories = [server.data for server in servers.servers]
    if is_covey(system):
        imports = [run_ms("covey", "import", source, directory) for directory in directories]
        servers.start()
        with Session(servers.leader().address) as session:
            session.create("/newer")  # The backup must now take a new snapshot.
        backup = directories[0].with_name("backup")
        figures = [imports[0], run_ms("covey", "backup", "--servers", servers.address, backup)]
        servers.kill()
        figures.append(run_ms("covey", "restore", backup, backup.with_name("restored")))
    else:
        for directory in directories:
            shutil.copytree(source, directory / "version-2")
        figures = [1000 * start_seconds(servers)] * 3
    for action, figure in zip(["Import", "Back up", "Restore"], figures, strict=True):
        yield Sample(f"{action} {nodes} (ZooKeeper: restart)", "ms", figure)


def get(system: SystemUnderTest) -> Samples:
    servers = system.unstarted()
    servers.start()
    address = servers.followers()[0].address
    if is_covey(system):
        command = ["covey", "get", "--servers", address, "/"]
    else:
        command = [*ensemble.zookeeper_class("ZooKeeperMain"), "-server", address, "get", "/"]
    run_ms(*command)  # This brings the program into the page cache.
    yield Sample("Get a node from the command line", "ms", run_ms(*command))


GROUPS: dict[str, Callable[[SystemUnderTest], Samples]] = {"archive": archive, "get": get}
