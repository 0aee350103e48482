import asyncio
import inspect
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import covey

TIMEOUT = 20


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return result


def in_thread(function, *args, **kwargs):
    future = Future()

    def run():
        try:
            future.set_result(function(*args, **kwargs))
        except Exception as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def with_client(address, test):
    async def main():
        async with covey.aio.connect(address) as client:
            await asyncio.wait_for(test(client), TIMEOUT)

    asyncio.run(main())


def python_command(script, *arguments):
    return [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]


def run_python(script, *arguments):
    """Return what the script prints. It must succeed, and say nothing on stderr."""
    done = subprocess.run(
        python_command(script, *arguments), capture_output=True, text=True, timeout=60, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class LoopThread:
    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def call(self, function, *args, **kwargs):
        async def on_the_loop():
            result = function(*args, **kwargs)
            return await result if inspect.isawaitable(result) else result

        return asyncio.run_coroutine_threadsafe(on_the_loop(), self._loop).result()


class Flavoured:
    """An object of covey.aio that looks like its blocking twin, so that one test serves both."""

    def __init__(self, target, loop):
        self._target = target
        self._loop = loop

    def _wrap(self, value):
        ours = type(value).__module__ == "covey.aio"
        acts = inspect.ismethod(value) or inspect.isasyncgen(value)
        return Flavoured(value, self._loop) if ours or acts else value

    def __getattr__(self, name):
        return self._wrap(getattr(self._target, name))

    def __call__(self, *args, **kwargs):
        if isinstance(kwargs.get("fence"), Flavoured):
            kwargs["fence"] = kwargs["fence"]._target
        return self._wrap(self._loop.call(self._target, *args, **kwargs))

    def __enter__(self):
        return self  # Blocks that a loss cancels have tests of their own.

    def __exit__(self, *error):
        self.__getattr__("__aexit__")(*error)

    def __iter__(self):
        return self

    def __next__(self):
        try:
            return self._loop.call(anext, self._target)
        except StopAsyncIteration:
            raise StopIteration from None
