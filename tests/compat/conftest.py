from uuid import uuid4

import pytest

from harness import ensemble

# Empty containers are not reaped, since two ensembles would not reap them at the same moment.
SETTINGS = ("-Dzookeeper.extendedTypesEnabled=true", "-Dznode.container.checkIntervalMs=86400000")


@pytest.fixture
def covey_servers(tmp_path):
    with ensemble.Ensemble(ensemble.covey(*SETTINGS), tmp_path / "covey") as servers:
        yield servers


@pytest.fixture(scope="package")
def zookeeper_servers(tmp_path_factory):
    command = ensemble.zookeeper(*ensemble.QUICK_JVM, *SETTINGS)
    with ensemble.Ensemble(command, tmp_path_factory.mktemp("zookeeper")) as servers:
        yield servers


@pytest.fixture(params=["covey_servers", "zookeeper_servers"])
def addresses(request):
    return [server.address for server in request.getfixturevalue(request.param).servers]


@pytest.fixture
def path():
    return f"/edge-{uuid4()}"
