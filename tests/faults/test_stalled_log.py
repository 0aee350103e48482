"""A log that nobody reads stops no client, and every line is either written or counted."""

import json
import re
import subprocess

from harness import wait_for
from harness.wire import Op, Session

# The server logs this path each time that the node passes its quota.
PATH = "/" + "x" * 50_000
WARNINGS = 150


def test_a_stalled_pipe_costs_only_the_oldest_lines(deployment):
    server = deployment.standalone("enforceQuota=true")
    server.stop()
    command = ["covey", "server", "--log-format", "json", server.settings]
    server.process = subprocess.Popen(command, stderr=subprocess.PIPE)
    with server.process.stderr as log:
        wait_for(server.mode)
        with Session(server.address) as session:
            session.create(PATH)
            session.create(f"/zookeeper/quota{PATH}")
            session.create(f"/zookeeper/quota{PATH}/zookeeper_limits", b"count=1,bytes=-1")
            session.create(f"/zookeeper/quota{PATH}/zookeeper_stats", b"count=0,bytes=0")
            for _ in range(WARNINGS):
                session.create(f"{PATH}/child")
                session.call(Op.DELETE, f"{PATH}/child", -1)
        server.process.terminate()
        wait_for(lambda: not server.mode())
        messages = [json.loads(line)["message"] for line in log]
    assert server.process.wait(timeout=30) == 0

    (dropped,) = map(int, re.findall(r"^Dropped (\d+) lines", "\n".join(messages), re.MULTILINE))
    assert dropped + sum("passed its soft quota" in line for line in messages) == WARNINGS
    assert "Stopping on SIGTERM." in messages


def test_a_failed_start_writes_its_log_before_its_error(deployment, tmp_path):
    running = deployment.standalone()
    port = running.address.split(":")[1]
    settings = [f"-DclientPort={port}", f"-DdataDir={tmp_path}/second"]
    second = subprocess.run(
        ["covey", "server", *settings], stderr=subprocess.PIPE, text=True, timeout=30, check=False
    )
    assert second.returncode == 1
    first, *_, last = second.stderr.splitlines()
    assert " info " in first
    assert last.startswith("covey: ")
