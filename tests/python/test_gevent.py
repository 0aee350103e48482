"""The blocking client in programs that gevent has patched."""

import socket
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

from python_support import TIMEOUT, eventually, run_python

import covey

REQUESTS = 200


def test_waits_let_other_greenlets_run(address):
    script = """
        from gevent import monkey; monkey.patch_all()
        import queue, sys, gevent, covey

        with covey.connect(sys.argv[1]) as client:
            seen = queue.Queue()
            client.watch("/node", lambda event: seen.put(client.get(event.path).data))
            client.create("/node", b"new")
            print(seen.get(timeout=20))

            with client.lock("/lock"):
                rival = gevent.spawn(client.lock, "/lock")
                while len(client.children("/lock")) < 2:
                    gevent.sleep(0.01)
            with rival.get(timeout=20) as hold:
                print(hold.lost.wait(0.05))
                with gevent.Timeout(0.05, False):
                    client.lock("/lock")
            with client.lock("/lock", timeout=20):
                print("the interrupted waiter left the queue")
    """
    assert run_python(script, address) == "b'new'\nFalse\nthe interrupted waiter left the queue\n"


def test_a_gunicorn_worker_serves_locked_requests_through_a_leader_kill(tmp_path):
    application = """
        import os, time, covey

        client = covey.connect(os.environ["SERVERS"])

        def application(environ, start_response):
            with client.lock("/lock", timeout=60) as hold:
                count = int(client.get("/count").data) + 1
                time.sleep(0.005)
                client.set("/count", b"%d" % count, fence=hold)
            start_response("200 OK", [])
            return [b"%d" % count]
    """
    (tmp_path / "counter.py").write_text(textwrap.dedent(application))

    with covey.LocalCluster(servers=3) as cluster, socket.create_server(("127.0.0.1", 0)) as port:
        observer = cluster.client()
        observer.create("/count", b"0")

        def request(_):
            connection = HTTPConnection(*port.getsockname(), timeout=60)
            try:
                connection.request("GET", "/")
                return int(connection.getresponse().read())
            finally:
                connection.close()

        command = [sys.executable, "-m", "gunicorn", "--worker-class", "gevent", "counter"]
        command += ["--bind", f"fd://{port.fileno()}", "--env", f"SERVERS={cluster.address}"]
        command += ["--no-control-socket"]
        with subprocess.Popen(command, cwd=tmp_path, pass_fds=[port.fileno()]) as gunicorn:
            try:
                with ThreadPoolExecutor(REQUESTS) as browsers:
                    counts = browsers.map(request, range(REQUESTS))
                    eventually(lambda: int(observer.get("/count").data) >= 20)
                    cluster.kill(cluster.leader())
                    assert sorted(counts) == list(range(1, REQUESTS + 1))
            finally:
                gunicorn.terminate()
                gunicorn.wait(TIMEOUT)
