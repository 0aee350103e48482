"""The exceptions, which the blocking and the asyncio client share."""


class CoveyError(Exception):
    """The base of Covey's errors. A call that raises any but `OutcomeUnknown` changed nothing."""


class NoNode(CoveyError):
    """The node, or the parent of one to be created, does not exist."""


class NodeExists(CoveyError):
    """A node with that path already exists."""


class Conflict(CoveyError):
    """The node does not have the expected version. Read the node again, and then retry."""


class NotEmpty(CoveyError):
    """The node cannot be deleted, because it has children."""


class NoChildrenForEphemerals(CoveyError):
    """An ephemeral node cannot have children."""


class NoAuth(CoveyError):
    """The node's ACL does not allow the operation."""


class InvalidAcl(CoveyError, ValueError):
    """The ACL is not valid."""


class AuthFailed(CoveyError):
    """The servers refused the credentials, which closes the client."""


class QuotaExceeded(CoveyError):
    """The write would exceed a quota."""


class Unimplemented(CoveyError):
    """The server does not implement the operation, or has it turned off."""


class BadArguments(CoveyError, ValueError):
    """A path, option or setting is not valid."""


class TooLarge(CoveyError, ValueError):
    """A request or reply is over a limit, which the message names."""


class InvalidConfig(CoveyError, ValueError):
    """A config value is not JSON, or does not fit its class."""


class Timeout(CoveyError, TimeoutError):
    """The timeout passed. Nothing was changed, and a waiter has left its queue."""


class Unavailable(CoveyError, ConnectionError):
    """The call was not applied, because no server could take it. It is safe to retry."""


class ReadOnly(Unavailable):
    """The call needs a quorum, and the client is reading from a server that has none."""


class SessionExpired(CoveyError):
    """The session ended before the call was applied. The client opens a new session by itself."""


class HistoryLost(CoveyError):
    """The cluster is behind what this client has seen, as after a restore from stale files."""


class OutcomeUnknown(CoveyError):
    """A write was sent, and may have been applied or may yet be. Read before retrying it."""


class LockLost(CoveyError):
    """The hold is no longer held, and another process may have acquired it."""


class Closed(CoveyError):
    """The client, view or cluster has been closed."""


class Forked(CoveyError):
    """The object belongs to the parent process. After a fork, connect again."""


class ServerFailed(CoveyError):
    """A local server could not start, or ended by itself. The message ends with its log."""


# The keys are the names that covey_status_name returns.
BY_STATUS: dict[str, type[CoveyError]] = {
    "no_node": NoNode,
    "node_exists": NodeExists,
    "bad_version": Conflict,
    "not_empty": NotEmpty,
    "no_children_for_ephemerals": NoChildrenForEphemerals,
    "no_auth": NoAuth,
    "invalid_acl": InvalidAcl,
    "auth_failed": AuthFailed,
    "quota_exceeded": QuotaExceeded,
    "unimplemented": Unimplemented,
    "bad_arguments": BadArguments,
    "bad_config": BadArguments,
    "too_large": TooLarge,
    "invalid_json": InvalidConfig,
    "timeout": Timeout,
    "unavailable": Unavailable,
    "queue_full": Unavailable,
    "read_only": ReadOnly,
    "session_expired": SessionExpired,
    "history_lost": HistoryLost,
    "outcome_unknown": OutcomeUnknown,
    "lock_lost": LockLost,
    "closed": Closed,
    "cancelled": Closed,
    "forked": Forked,
    "server_failed": ServerFailed,
}
