"""The server that runs inside the program's own process."""

import logging
from contextlib import ExitStack

import pytest
from python_support import TIMEOUT, eventually, in_thread, run_python

import covey
from harness.ensemble import free_ports

ANY_PORT = {"clientPort": 0}


def test_a_server_keeps_its_data_and_logs(tmp_path, caplog):
    caplog.set_level(logging.INFO, "covey.server")
    with covey.Server(data_directory=tmp_path, settings=ANY_PORT) as server:
        eventually(lambda: any(record.name == "covey.server" for record in caplog.records))
        with covey.connect(server.address) as client:
            client.create("/kept", b"yes")
        with pytest.raises(covey.ServerFailed, match=tmp_path.name):
            covey.Server(data_directory=tmp_path, settings=ANY_PORT)
        with pytest.raises(covey.Timeout):
            server.join(0)
        joining = in_thread(server.join)
    joining.result(TIMEOUT)
    server.stop()

    (tmp_path / "zoo.cfg").write_text(f"dataDir={tmp_path}\r\nclientPort=0\r\n")
    with covey.Server(config_file=tmp_path / "zoo.cfg") as server:
        assert covey.connect(server.address).get("/kept").data == b"yes"


def test_members_in_one_process_form_an_ensemble(tmp_path):
    ports = iter(free_ports(6))
    members = {f"server.{n}": f"127.0.0.1:{next(ports)}:{next(ports)}" for n in (1, 2, 3)}

    def start(number):
        settings = members | ANY_PORT | {"myid": number}
        return covey.Server(data_directory=tmp_path / str(number), settings=settings)

    with ExitStack() as stack:
        first = stack.enter_context(start(1))
        with pytest.raises(covey.Timeout):
            first.wait(0.05)
        servers = [first, *(stack.enter_context(start(number)) for number in (2, 3))]
        for server in servers:
            server.wait(TIMEOUT)
        client = stack.enter_context(covey.connect(",".join(one.address for one in servers)))
        client.create("/before")
        first.stop()
        client.create("/after")


def test_a_bad_setting_is_named(tmp_path):
    with pytest.raises(covey.BadArguments, match="tickTime"):
        covey.Server(data_directory=tmp_path, settings={"tickTime": "soon"})
    with pytest.raises(TypeError, match="data_directory"):
        covey.Server(settings=ANY_PORT)


@pytest.mark.parametrize("prelude", ["", "from gevent import monkey; monkey.patch_all()"])
def test_a_server_outlives_a_child_and_ends_with_the_program(prelude, tmp_path):
    script = f"""
        {prelude}
        import os, sys, time, warnings, covey

        warnings.simplefilter("ignore", DeprecationWarning)  # Python warns of forks with threads.
        server = covey.Server(data_directory=sys.argv[1], settings={ANY_PORT})
        client = covey.connect(server.address)
        if (child := os.fork()) == 0:
            time.sleep(1.2)  # The parent's greenlets wake up in the child.
            server.stop()
            sys.exit()
        os.waitpid(child, 0)
        print(client.create("/alive"))
    """
    assert run_python(script, tmp_path) == "/alive\n"
