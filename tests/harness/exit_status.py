"""The exit statuses of the `covey` command, as the tests expect them."""

USAGE = 2
NOT_FOUND = 3
CONFLICT = 4
DENIED = 5
UNAVAILABLE = 6
DAMAGED = 8
DEGRADED = 9
