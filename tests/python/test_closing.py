"""A closed client holds no descriptors, even though the program still refers to it."""

from python_support import run_python

COUNT = """
        import gc, os, sys
        import covey

        gc.disable()

        def descriptors():
            return len(os.listdir("/proc/self/fd"))
"""
BLOCKING = """
        def use():
            with covey.connect(sys.argv[1]) as client:
                return client, client.lock("/lock"), client.subtree("/"), client.watch("/a", id)

        kept = [use()]  # gevent opens descriptors of its own on first use.
        before = descriptors()
        for _ in range(20):
            kept.append(use())
            assert descriptors() == before
        print(kept[-1][1].lost.wait(20))
"""


def test_blocking(address):
    assert run_python(COUNT + BLOCKING, address) == "True\n"


def test_gevent(address):
    patch = """
        from gevent import monkey; monkey.patch_all()
    """
    assert run_python(patch + COUNT + BLOCKING, address) == "True\n"


def test_asyncio(address):
    script = """
        import asyncio

        async def main():
            kept, before = [], descriptors()
            for _ in range(20):
                async with covey.aio.connect(sys.argv[1]) as client:
                    hold = await client.lock("/lock")
                    kept += [client, hold, await client.subtree("/")]
                assert descriptors() == before
            print(await hold.lost.wait(20))
            assert descriptors() == before

        asyncio.run(main())
    """
    assert run_python(COUNT + script, address) == "True\n"
