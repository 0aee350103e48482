"""The client inside a Python process: forks, signals, threads, collection and exit."""

import gc
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from python_support import TIMEOUT, eventually, in_thread, python_command, run_python

import covey


def test_importing_starts_no_thread():
    assert run_python("import os, covey.aio; print(len(os.listdir('/proc/self/task')))") == "1\n"


def test_a_forked_child_cannot_use_or_harm_the_parents_session(address):
    script = """
        import contextlib, os, sys, warnings, covey
        warnings.simplefilter("ignore", DeprecationWarning)

        def sockets():
            return [fd for fd in os.scandir("/proc/self/fd") if "socket" in os.readlink(fd)]

        before = len(sockets())
        with covey.connect(sys.argv[1]) as client, client.lock("/lock") as hold:
            view, session = client.subtree("/"), client.session_id
            if os.fork() == 0:
                assert len(sockets()) == before
                for call in (client.sync, hold.check, hold.lost.wait, lambda: view.value):
                    with contextlib.suppress(covey.Forked):
                        call()
                        sys.exit("an inherited object worked")
                covey.connect(sys.argv[1]).create("/child")
                sys.exit(0)
            assert os.wait()[1] == 0
            client.delete("/child", fence=hold)
            print(client.session_id == session)
    """
    assert run_python(script, address) == "True\n"


def test_a_callback_may_block_and_close(address):
    client = covey.connect(address)
    seen = []

    def callback(event):
        seen.append(client.get(event.path).data)
        client.close()
        seen.append(client.state)

    client.exists("/first", watch=sys.exit)  # This must not end the callbacks' thread.
    client.create("/first")
    client.exists("/a", watch=callback)
    client.create("/a", b"news")
    eventually(lambda: seen == [b"news", covey.State.CLOSED])


def test_collecting_a_client_ends_its_session_and_threads(address):
    def resources():
        return [len(list(Path(f"/proc/self/{kind}").iterdir())) for kind in ("task", "fd")]

    with covey.connect(address) as writer:
        writer.create("/busy")
        gc.collect()
        before = resources()
        for _ in range(20):
            client = covey.connect(address)
            client.create("/mine", ephemeral=True)
            client.watch("/busy", lambda event: None)
            client.config("/config", list[int], default=[])
            writer.set("/busy", b"")
            reference = weakref.ref(client)
            del client
            assert reference() is None
            eventually(lambda: writer.exists("/mine") is None)
        eventually(lambda: gc.collect() >= 0 and all(map(int.__le__, resources(), before)))


def test_a_hold_and_its_client_keep_each_other(address):
    hold = covey.connect(address).lock("/first")
    with covey.connect(address) as client:
        client.lock("/second")
        gc.collect()
        for path in ("/first", "/second"):
            with pytest.raises(covey.Timeout):
                client.lock(path, timeout=0)
    hold.release()


def test_the_interpreter_exits_with_its_own_status_amid_activity(address):
    script = """
        import os, sys, threading, covey

        def busy_life(address):
            client = covey.connect(address)
            path = client.create("/node-", sequential=True, ephemeral=True)
            client.lock(path + "-lock")
            events = threading.Event()
            client.watch(path, lambda event: events.set())

            def write():
                while True:
                    client.set(path, b"x")

            threading.Thread(target=client.lock, args=[path + "-lock"], daemon=True).start()
            threading.Thread(target=write, daemon=True).start()
            events.wait()
            sys.exit(7)

        for _ in range(100):  # Forking is quicker than starting Python.
            if os.fork() == 0:
                busy_life(sys.argv[1])
            print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    """
    with ThreadPoolExecutor() as pool:
        outputs = pool.map(run_python, [script] * 2, [address] * 2)
    assert "".join(outputs).split() == ["7"] * 200
    with covey.connect(address) as client:
        assert [name for name in client.children("/") if not name.endswith("-lock")] == []


@pytest.mark.parametrize(
    "wait",
    [
        "client.lock('/held')",
        "client.barrier('/held', 2)",
        "hold.lost.wait()",
        "covey.connect(f'127.0.0.1:{refusing.getsockname()[1]}', timeout=None)",
    ],
)
def test_ctrl_c_ends_a_wait_and_withdraws_its_node(address, wait):
    script = f"""
        import logging, signal, socket, sys, covey
        logging.disable()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        refusing = socket.socket()
        refusing.bind(("127.0.0.1", 0))
        client = covey.connect(sys.argv[1])
        hold = client.lock("/other")
        try:
            print("waiting", flush=True)
            {wait}
        except KeyboardInterrupt:
            print(client.create("/usable"), flush=True)
            sys.stdin.read()
    """
    with covey.connect(address) as client:
        client.create("/held")
        if "lock" in wait:
            client.lock("/held")
        before = client.children("/held")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(python_command(script, address), **pipes) as waiter:
            assert waiter.stdout.readline() == "waiting\n"
            if "/held" in wait:
                eventually(lambda: client.children("/held") != before)
            else:
                time.sleep(0.2)  # Nothing shows that it has begun to wait.
            os.kill(waiter.pid, signal.SIGINT)
            assert waiter.stdout.readline() == "/usable\n"
            eventually(lambda: client.children("/held") == before)


def test_closing_wakes_every_thread_inside_a_call(address):
    client = covey.connect(address)
    hold, view = client.lock("/lock"), client.config("/config", default=1)
    reading = threading.Barrier(5)

    def read():
        reading.wait()
        while True:
            client.get("/")

    closed = [in_thread(read) for _ in range(4)]
    closed += [in_thread(client.lock, "/lock"), in_thread(client.barrier, "/barrier", 2)]
    loss, changes = in_thread(hold.lost.wait), in_thread(list, view.changes())
    reading.wait()
    eventually(lambda: len(client.children("/lock")) == 6)
    for closer in [in_thread(client.close) for _ in range(3)]:
        closer.result(TIMEOUT)
    assert all(isinstance(call.exception(TIMEOUT), covey.Closed) for call in closed)
    assert (loss.result(TIMEOUT), changes.result(TIMEOUT)) == (True, [1])


def test_many_threads_share_a_client(address):
    with covey.connect(address) as client, ThreadPoolExecutor(8) as pool:
        client.create("/count", b"0")

        def add_one(_):
            with client.lock("/lock", timeout=TIMEOUT):
                client.set("/count", b"%d" % (int(client.get("/count").data) + 1))

        list(pool.map(add_one, range(400)))
        assert client.get("/count").data == b"400"


def test_only_the_entry_point_is_exported():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", covey._native.__file__])
    assert listing.split()[2::3] == [b"PyInit__native"]


@pytest.mark.parametrize("order", ["covey, ssl, others", "others, ssl, covey"])
def test_it_coexists_with_other_copies_of_openssl_and_libstdcxx(address, order):
    script = """
        import ctypes, sys
        for name in sys.argv[2].split(", "):
            if name == "others":
                for library in ("libstdc++.so.6", "libssl.so.3"):
                    ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
            else:
                globals()[name] = __import__(name)
        ssl.create_default_context()
        try:
            covey.connect(sys.argv[1]).get("/missing")
        except covey.NoNode:
            print("raised")
    """
    assert run_python(script, address, order) == "raised\n"


def test_events_behind_a_stuck_callback_fold_into_read_again(address):
    unstuck, types = threading.Event(), []

    def callback(event):
        unstuck.wait(TIMEOUT)
        types.append(event.type)

    with covey.connect(address) as client:
        client.create("/a")
        client.watch("/a", callback)
        for _ in range(70):
            with client.transaction() as writes:
                for _ in range(1000):
                    writes.set("/a", b"")
        unstuck.set()
        eventually(lambda: types[-1:] == [covey.EventType.READ_AGAIN])
        assert 65_536 < len(types) < 70_000
        client.delete("/a")
        eventually(lambda: types[-1] is covey.EventType.DELETED)


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_a_worker_that_ends_frees_its_locks_after_its_threads(address, tmp_path, method):
    script = """
        import multiprocessing, sys, threading, time, covey

        def work(address):
            global client
            client = covey.connect(address, session_timeout=40)
            hold = client.lock("/lock")

            def finish():
                time.sleep(0.2)
                client.create("/finished", fence=hold)

            threading.Thread(target=finish).start()

        if __name__ == "__main__":
            context = multiprocessing.get_context(sys.argv[2])
            worker = context.Process(target=work, args=[sys.argv[1]])
            worker.start()
            worker.join()
            sys.exit(worker.exitcode)
    """
    (program := tmp_path / "program.py").write_text(textwrap.dedent(script))
    subprocess.run([sys.executable, program, address, method], check=True, timeout=60)
    with covey.connect(address) as client:
        client.sync()
        assert client.exists("/finished")
        client.lock("/lock", timeout=0).release()
