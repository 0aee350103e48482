"""The threads that work for a client or a server."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable

from covey._errors import Forked


def start_daemon(name: str, work: Callable[[], object]) -> None:
    """Run `work` on a daemon thread."""
    process = os.getpid()

    def run() -> None:
        with contextlib.suppress(Forked):
            work()
        # Under gevent a thread is a greenlet, and survives a fork. `threading` has forgotten it in
        # the child, and would print an error if it ended there.
        if os.getpid() != process:
            threading.Event().wait()

    threading.Thread(target=run, name=name, daemon=True).start()
