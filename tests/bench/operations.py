"""The rows for an operator's commands."""

import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from bench.measures import load, start_seconds
from bench.rows import Samples
from bench.subject import COMMANDS, Subject
from bench.table import Sample
from harness import ensemble
from harness.wire import Session


def is_covey(subject: Subject) -> bool:
    return subject.command[0] == "covey"


def run_ms(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return 1000 * (time.perf_counter() - began)


def zookeeper_data(subject: Subject) -> Path:
    """What a ZooKeeper leader stored as it was given many nodes. It is kept for later runs."""
    kept = subject.directory / f"zookeeper-{subject.effort.many_nodes}-nodes"
    if not kept.exists():
        subject.close()
        command = COMMANDS["zookeeper"]
        with closing(Subject(command, subject.directory, subject.effort)) as zookeeper:
            servers = zookeeper.unstarted()
            servers.start()
            load(servers.address, workload="create", keys=subject.effort.many_nodes, keep=True)
            leader = servers.leader()
            servers.kill()
            (leader.directory / "data/version-2").rename(kept)
    return kept


def archive(subject: Subject) -> Samples:
    """Each of Covey's figures stands beside the time that ZooKeeper needs to restart."""
    nodes = f"{subject.effort.many_nodes:,} nodes"
    source = zookeeper_data(subject)
    servers = subject.unstarted()
    directories = [server.data for server in servers.servers]
    if is_covey(subject):
        imports = [run_ms("covey", "import", source, directory) for directory in directories]
        servers.start()
        with Session(servers.leader().address) as session:
            session.create("/newer")  # So that no snapshot lies ready for the backup.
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


def get(subject: Subject) -> Samples:
    servers = subject.unstarted()
    servers.start()
    address = servers.followers()[0].address
    if is_covey(subject):
        command = ["covey", "get", "--servers", address, "/"]
    else:
        command = [*ensemble.zookeeper_class("ZooKeeperMain"), "-server", address, "get", "/"]
    run_ms(*command)  # Brings the program into memory.
    yield Sample("Get a node from the command line", "ms", run_ms(*command))


GROUPS: dict[str, Callable[[Subject], Samples]] = {"archive": archive, "get": get}
