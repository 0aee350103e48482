import itertools

import pytest
from python_support import Flavoured, LoopThread

import covey

_chroots = itertools.count()


@pytest.fixture(scope="session")
def cluster():
    """Shared by the tests that harm no server."""
    with covey.LocalCluster(servers=3) as shared:
        yield shared


@pytest.fixture
def address(cluster):
    """The shared cluster, under an empty chroot of the test's own."""
    chroot = f"/test-{next(_chroots)}"
    with covey.connect(cluster.address) as client:
        client.create(chroot)
    return cluster.address + chroot


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request, address):
    """Connects blocking or asyncio clients, both of which the test calls in the blocking way."""
    clients = []

    with LoopThread() as loop:

        def open_client(servers=address, **options):
            if request.param == "blocking":
                clients.append(covey.connect(servers, **options))
            else:
                clients.append(Flavoured(covey.aio.connect, loop)(servers, **options))
            return clients[-1]

        yield open_client
        for client in clients:
            client.close()


@pytest.fixture
def client(connect):
    return connect()
