"""The immutable values that calls take and return."""

import base64
import enum
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")
Data: TypeAlias = bytes | bytearray | memoryview


class Stat(NamedTuple):
    """A node's metadata, as in ZooKeeper. Times are milliseconds since 1970."""

    czxid: int
    mzxid: int
    ctime: int
    mtime: int
    version: int
    cversion: int
    aversion: int
    ephemeral_owner: int
    data_length: int
    num_children: int
    pzxid: int


class Node(NamedTuple):
    """A node's data and metadata. Null data, which other clients can write, reads as empty."""

    data: bytes
    stat: Stat


class Permission(enum.IntFlag):
    """The operations that an ACL entry allows. CREATE and DELETE apply to the node's children."""

    READ = 1
    WRITE = 2
    CREATE = 4
    DELETE = 8
    ADMIN = 16
    ALL = 31


class Acl(NamedTuple):
    """One entry of an access control list, such as `Acl("ip", "10.0.0.0/8", Permission.READ)`."""

    scheme: str
    id: str
    permissions: Permission = Permission.ALL

    @classmethod
    def anyone(cls, permissions: Permission = Permission.ALL) -> "Acl":
        """Return an entry that applies to every client."""
        return cls("world", "anyone", permissions)

    @classmethod
    def creator(cls, permissions: Permission = Permission.ALL) -> "Acl":
        """Return an entry that applies to the identities of the client that sets it."""
        return cls("auth", "", permissions)

    @classmethod
    def digest(cls, user: str, password: str, permissions: Permission = Permission.ALL) -> "Acl":
        """Return an entry for clients that have the credential `("digest", "user:password")`."""
        hashed = hashlib.sha1(f"{user}:{password}".encode()).digest()
        return cls("digest", f"{user}:{base64.b64encode(hashed).decode()}", permissions)


class EventType(enum.Enum):
    """The kind of change to a node.

    After READ_AGAIN, a watch may have missed events. Only a feed reports ACL_CHANGED.
    """

    CREATED = 1
    DELETED = 2
    DATA_CHANGED = 3
    CHILDREN_CHANGED = 4
    READ_AGAIN = 5
    ACL_CHANGED = 6


EVENT_TYPES = {kind.value: kind for kind in EventType}


@dataclass(frozen=True, slots=True)
class Event:
    """A change that a watch reports."""

    type: EventType
    path: str


class Change(NamedTuple):
    """A change that a feed reports, with the node's data and metadata just after it.

    A deletion has neither, and a change of ACL has no data.
    """

    type: EventType
    path: str
    data: bytes | None
    stat: Stat | None


class Batch(NamedTuple):
    """The changes that one transaction made to a branch. `time` is in milliseconds since 1970.

    `session_id` is the session that wrote or ended, or 0. A feed's first state, and a batch without
    changes, are no transactions, and have 0 for both.
    """

    zxid: int
    time: int
    session_id: int
    changes: tuple[Change, ...]


@dataclass(frozen=True, slots=True)
class Revision(Generic[T]):
    """A value that a config has had. `time` is in milliseconds since 1970."""

    zxid: int
    time: int
    version: int
    value: T


@dataclass(frozen=True, slots=True)
class Diff(Generic[T]):
    """How a view's mapping has changed. `changed` has the old and the new value of each key."""

    added: Mapping[str, T]
    changed: Mapping[str, tuple[T, T]]
    removed: Mapping[str, T]


class State(enum.Enum):
    """The state of a client. Its holds are valid only while it is CONNECTED or SUSPENDED."""

    CONNECTING = 0
    CONNECTED = 1
    SUSPENDED = 2
    LOST = 3
    EXPIRED = 4
    HISTORY_LOST = 5
    CLOSED = 6
    READ_ONLY = 7


@dataclass(frozen=True, slots=True)
class Instance:
    """One running copy of a service. `registered` is in milliseconds since 1970."""

    name: str
    id: str
    address: str
    port: int
    meta: Mapping[str, str] = field(hash=False)
    registered: int


@dataclass(frozen=True, slots=True)
class Leader:
    """The leader of an election, and the fencing token of its hold."""

    name: str
    token: int


@dataclass(frozen=True, slots=True)
class Contender:
    """A holder of a lock or a waiter for it, or a candidate in an election."""

    name: str
    token: int
    holds: bool
    shared: bool
    session_id: int
