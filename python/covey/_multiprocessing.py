"""Close the clients of a forked `multiprocessing` worker, which exits without any clean-up."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import threading
import weakref

from covey import _native
from covey._errors import CoveyError


def close_when_worker_ends(client: _native.Client) -> None:
    multiprocessing = sys.modules.get("multiprocessing")
    if (
        multiprocessing is not None
        and multiprocessing.parent_process() is not None
        and multiprocessing.get_start_method() != "spawn"
    ):
        _clients_of(os.getpid()).add(client)


@functools.cache
def _clients_of(_pid: int) -> weakref.WeakSet[_native.Client]:
    from multiprocessing.util import Finalize

    clients: weakref.WeakSet[_native.Client] = weakref.WeakSet()
    Finalize(None, _close_soon, args=(clients,), exitpriority=0)
    return clients


def _close_soon(clients: weakref.WeakSet[_native.Client]) -> None:
    # Newer Pythons have already joined the other threads, and would not wait for a new thread.
    if threading.main_thread().is_alive():
        threading.Thread(target=_close, args=(clients,), name="covey-exit", daemon=False).start()
    else:
        _close(clients)


def _close(clients: weakref.WeakSet[_native.Client]) -> None:
    # The worker runs until its other threads end, and those threads may still need their locks.
    while others := [
        thread
        for thread in threading.enumerate()
        if thread.is_alive() and not thread.daemon and thread is not threading.current_thread()
    ]:
        others[0].join()
    for client in list(clients):
        with contextlib.suppress(CoveyError):
            client.close()
