"""ZooKeeper's own command-line client, and so its Java client, against three Covey servers."""

from harness.deployment import zookeeper_cli
from harness.wire import Op, Session

# Each command, and something that it prints.
SCRIPT = [
    ("create /app hello", "Created /app"),
    ("create -s /app/job-", "Created /app/job-0000000000"),
    ("create -e /app/me", "Created /app/me"),
    ("create -c /box", "Created /box"),
    ("ls /app", "[job-0000000000, me]"),
    ("get -w /app", "hello"),
    ("set -v 0 /app world", "type:NodeDataChanged path:/app"),
    ("set -v 0 /app stale", "version No is not valid : /app"),
    ("stat /app", "dataVersion = 1"),
    ("getAllChildrenNumber /app", "\n2\n"),
    ("addWatch -m PERSISTENT_RECURSIVE /box", ""),
    ("create /box/item", "type:NodeCreated path:/box/item"),
    ("create /secret x digest:ann:unknown:r", "Created /secret"),
    ("get /secret", "Insufficient permission : /secret"),
    ("addauth digest ann:pw", ""),
    ("whoami", "digest: ann"),
    ("delete /app", "Node not empty: /app"),
    ("deleteall /box", "type:NodeDeleted path:/box/item"),
    ("sync /", "Sync is OK"),
]


def test_command_line_client(covey_servers):
    printed = zookeeper_cli(covey_servers.address, [line for line, _ in SCRIPT])
    assert [line for line, expected in SCRIPT if expected not in printed] == [], printed

    with Session(covey_servers.leader().address) as session:
        assert session.get("/app") == b"world"
        children = session.call(Op.GET_CHILDREN, "/app", False)
        assert children.vector(children.buffer) == [b"job-0000000000"]
