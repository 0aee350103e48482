"""A server that runs inside this process."""

from __future__ import annotations

import contextlib
import functools
import logging
import os
import selectors
import threading
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING

from covey import _native
from covey._connection import LOG_LEVELS
from covey._errors import Closed, Forked
from covey._threads import start_daemon

if TYPE_CHECKING:
    from typing_extensions import Self

logger = logging.getLogger("covey.server")

# The thread that forwards the log ends within this time of its server.
_STOP_CHECK_SECONDS = 1.0


class Server:
    """A standalone server, or a member of an ensemble, on threads of this process.

    `settings` are those of zoo.cfg, and override the ones in `config_file`. `clientPort` 0 picks a
    free port. A member needs `myid` and the `server.N` lines. The constructor returns once the data
    is loaded and the ports are bound. The server ends with this object or this process.
    """

    def __init__(
        self,
        *,
        data_directory: str | os.PathLike[str] | None = None,
        settings: Mapping[str, object] | None = None,
        config_file: str | os.PathLike[str] | None = None,
    ) -> None:
        settings = dict(settings or {})
        if data_directory is not None:
            settings["dataDir"] = os.fspath(data_directory)
        if config_file is None and "dataDir" not in settings:
            raise TypeError("Server() needs a data_directory, or a config_file that names one")
        options = options_with(settings)
        self._log = _native.Queue()
        options.log_to(0, self._log, 0)  # The setting logLevel decides what the server sends.
        try:
            self._native = _native.Server(os.fspath(config_file or ""), options)
        finally:
            _forward(self._log)
        self.address: str = self._native.address()

        stopped = threading.Event()
        self._stop_forwarding = weakref.finalize(self, stopped.set)
        self._stop_forwarding.atexit = False
        start_daemon("covey-server-log", functools.partial(_forward_until, self._log, stopped))

    def __repr__(self) -> str:
        return f"<Server at {self.address}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def wait(self, timeout: float | None = None) -> None:
        """Wait until the server first serves clients. A member needs a quorum for that."""
        self._native.wait(timeout)

    def join(self, timeout: float | None = None) -> None:
        """Wait until the server has been stopped. Raise ServerFailed if it fails instead."""
        with contextlib.suppress(Closed):
            self._native.join(timeout)

    def stop(self) -> None:
        """Stop the server, and free its ports and directory. Calling this again is harmless."""
        self._native.stop()
        with contextlib.suppress(Forked):
            _forward(self._log)
            self._stop_forwarding()


def options_with(settings: Mapping[str, object]) -> _native.Options:
    options = _native.Options()
    for key, value in settings.items():
        options.add_setting(key, str(value).lower() if isinstance(value, bool) else str(value))
    return options


def _forward(log: _native.Queue) -> None:
    while lines := log.take(False):
        for _, level, line in lines:
            logger.log(LOG_LEVELS[level], "%s", line)


def _forward_until(log: _native.Queue, stopped: threading.Event) -> None:
    # Unlike a wait inside the native library, a selector lets gevent's other greenlets run.
    with selectors.DefaultSelector() as selector:
        selector.register(log.descriptor(), selectors.EVENT_READ)
        while not stopped.is_set():
            selector.select(_STOP_CHECK_SECONDS)
            _forward(log)
