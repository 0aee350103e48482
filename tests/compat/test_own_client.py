"""Covey's own client with TLS, SASL and reconfig, against Covey and against ZooKeeper."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import covey
from harness import ensemble, wait_for
from harness.certificates import as_pkcs12
from harness.deployment import SUPER, SUPER_DIGEST

USERS = 'Server { org.apache.zookeeper.server.auth.DigestLoginModule required user_ann="pw"; };'


@pytest.mark.parametrize("kind", ["covey", "zookeeper"])
def test_tls_sasl_and_reconfig(deployment, authority, kind):
    jaas = f"-Djava.security.auth.login.config={deployment.file('jaas.conf', USERS)}"
    commands = {
        "covey": ensemble.covey(jaas),
        "zookeeper": ensemble.zookeeper(*ensemble.QUICK_JVM, jaas),
    }
    port = deployment.port()
    server = deployment.launch(
        1,
        *authority.secure_port(port),
        *(
            "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
            "fips-mode=false",
        ),
        "authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
        *("initLimit=10", "syncLimit=5", "admin.enableServer=false"),
        *("standaloneEnabled=false", "reconfigEnabled=true", deployment.line(1), SUPER_DIGEST),
        command=commands[kind],
    )
    wait_for(server.mode, timeout=60)

    with covey.connect(
        f"127.0.0.1:{port}",
        tls_ca_file=authority.certificate,
        tls_certificate_file=as_pkcs12(authority.issue("ann"), "secret"),
        tls_password="secret",
        credentials=[("sasl", "ann:pw"), *SUPER],
    ) as client:
        assert {("x509", "CN=ann"), ("sasl", "ann")} <= set(client.who_am_i())
        value = bytes(range(256)) * 4000
        client.create("/a", value)
        assert client.get("/a").data == value

        observer = deployment.line(2, "observer")
        assert observer.encode() in client.reconfigure(joining=[observer]).data
        assert observer.encode() not in client.reconfigure(leaving=[2]).data

    with pytest.raises(covey.AuthFailed):
        covey.connect(server.address, credentials=[("sasl", "ann:wrong")])


@pytest.mark.alone  # The handshake must fail within 500 ms.
def test_tls_verifies_the_server_and_says_why_it_failed(deployment, authority):
    port = deployment.port()
    settings = authority.secure_port(port)
    deployment.standalone(*settings)
    address, pem = f"127.0.0.1:{port}", authority.issue("ann")
    trusting = {"tls_ca_file": authority.certificate}
    identity = {"tls_certificate_file": pem, "tls_key_file": pem.with_suffix(".key")}

    for servers, options, cause in [
        (f"localhost:{port}", trusting | identity, "hostname mismatch"),
        (address, identity, "certificate verify failed"),
        (address, trusting, "certificate required"),
        (deployment.server(1).address, trusting, "TLS failed: .* during the handshake$"),
    ]:
        with pytest.raises(covey.Unavailable, match=cause) as failure:
            covey.connect(servers, timeout=0.5, **options)
        assert "quorum" not in str(failure.value)
    for options, cause in [
        ({"tls_ca_file": "absent"}, 'tls_ca_file "absent": No such file'),
        (trusting | {"tls": False}, "tls is false"),
    ]:
        with pytest.raises(covey.BadArguments, match=cause):
            covey.connect(address, **options)

    with covey.connect(address, **trusting, **identity) as client:
        session = client.session_id
        deployment.standalone(*settings)
        client.create("/after-a-restart")
        assert client.session_id == session


@pytest.mark.alone  # The handshake must fail within 500 ms.
def test_an_expired_certificate_is_the_only_cause_named(deployment, authority):
    port = deployment.port()
    settings = authority.secure_port(port)
    authority.expire("server")
    deployment.standalone(*settings)
    with pytest.raises(covey.Unavailable, match=r"TLS failed: .*\(certificate has expired\)$"):
        covey.connect(f"127.0.0.1:{port}", timeout=0.5, tls_ca_file=authority.certificate)


def test_a_silent_tls_port_is_not_blamed_on_a_quorum(authority):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(covey.Unavailable, match=r"it did not answer the handshake$"):
            covey.connect(address, timeout=1, session_timeout=2, tls_ca_file=authority.certificate)


def test_the_end_of_tls_ends_the_connection_though_tcp_stays_open(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority.issue("server"))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        options = {"tls_ca_file": authority.certificate, "session_timeout": 20, "timeout": 2}
        attempt = pool.submit(covey.connect, address, **options)
        with context.wrap_socket(listener.accept()[0], server_side=True) as secure:
            secure.recv(1024)
            secure.setblocking(False)
            with suppress(OSError):  # The client's own close_notify does not matter.
                secure.unwrap()
            with pytest.raises(covey.Unavailable, match="it closed the connection"):
                attempt.result()


def test_read_only_mode_of_zookeeper(deployment):
    command = ensemble.zookeeper(*ensemble.QUICK_JVM, "-Dreadonlymode.enabled=true")
    settings = [*deployment.lines(1, 2, 3), "initLimit=10", "syncLimit=5", "tickTime=2000"]
    settings += ["localSessionsEnabled=true", "localSessionsUpgradingEnabled=true"]
    settings += ["admin.enableServer=false"]
    alone = deployment.launch(1, *settings, command=command)

    with covey.connect(alone.address, allow_read_only=True, timeout=60) as client:
        assert client.state is covey.State.READ_ONLY
        assert client.children("/") == ["zookeeper"]
        with pytest.raises(covey.ReadOnly):
            client.sync()

        deployment.launch(2, *settings, command=command)
        wait_for(lambda: client.state is covey.State.CONNECTED, timeout=60)
        assert client.create("/a") == "/a"
