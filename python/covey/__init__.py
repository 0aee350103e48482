"""Covey: a ZooKeeper-compatible coordination service, with its client, recipes and launcher.

    with covey.LocalCluster() as cluster, covey.connect(cluster.address) as client:
        with client.lock("/locks/digest", timeout=5) as hold:
            client.create("/done", fence=hold)

`covey.aio` has the same names for asyncio.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from covey import _native
from covey._blocking import (
    Barrier,
    Client,
    Config,
    Counter,
    Election,
    Feed,
    Group,
    Hold,
    Job,
    KeptNode,
    Partitions,
    Queue,
    Registration,
    Registry,
    Service,
    Transaction,
    View,
    connect,
)
from covey._cancellation import Cancellation
from covey._cluster import LocalCluster, LocalServer, executable
from covey._codecs import Codec
from covey._errors import (
    AuthFailed,
    BadArguments,
    Cancelled,
    Closed,
    Conflict,
    CoveyError,
    Forked,
    HistoryLost,
    HistoryTrimmed,
    InvalidAcl,
    InvalidConfig,
    LockLost,
    NoAuth,
    NoChildrenForEphemerals,
    NodeExists,
    NoNode,
    NotEmpty,
    OutcomeUnknown,
    QuotaExceeded,
    ReadOnly,
    Retryable,
    ServerFailed,
    SessionExpired,
    Timeout,
    TooLarge,
    Unavailable,
    Unimplemented,
)
from covey._partitions import Owned
from covey._runner import Watch
from covey._server import Server
from covey._values import (
    Acl,
    Batch,
    Change,
    Contender,
    Diff,
    Event,
    EventType,
    Instance,
    Leader,
    Node,
    Permission,
    Revision,
    Stat,
    State,
)

__all__ = [
    "Acl",
    "AuthFailed",
    "BadArguments",
    "Barrier",
    "Batch",
    "Cancellation",
    "Cancelled",
    "Change",
    "Client",
    "Closed",
    "Codec",
    "Config",
    "Conflict",
    "Contender",
    "Counter",
    "CoveyError",
    "Diff",
    "Election",
    "Event",
    "EventType",
    "Feed",
    "Forked",
    "Group",
    "HistoryLost",
    "HistoryTrimmed",
    "Hold",
    "Instance",
    "InvalidAcl",
    "InvalidConfig",
    "Job",
    "KeptNode",
    "Leader",
    "LocalCluster",
    "LocalServer",
    "LockLost",
    "NoAuth",
    "NoChildrenForEphemerals",
    "NoNode",
    "Node",
    "NodeExists",
    "NotEmpty",
    "OutcomeUnknown",
    "Owned",
    "Partitions",
    "Permission",
    "Queue",
    "QuotaExceeded",
    "ReadOnly",
    "Registration",
    "Registry",
    "Retryable",
    "Revision",
    "Server",
    "ServerFailed",
    "Service",
    "SessionExpired",
    "Stat",
    "State",
    "Timeout",
    "TooLarge",
    "Transaction",
    "Unavailable",
    "Unimplemented",
    "View",
    "Watch",
    "aio",
    "connect",
    "executable",
]
__version__: str = _native.VERSION

if TYPE_CHECKING:
    from covey import aio
else:

    def __getattr__(name: str) -> object:
        # Importing asyncio takes longer than the rest of the package does.
        if name == "aio":
            return import_module("covey.aio")
        raise AttributeError(f"module 'covey' has no attribute {name!r}")


# This makes tracebacks and help() show the names that users write.
for _name in __all__:
    if _name != "aio":
        globals()[_name].__module__ = __name__
