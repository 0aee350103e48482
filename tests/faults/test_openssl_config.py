"""Whatever OPENSSL_CONF forbids, logins work, and TLS works or is refused at start."""

import os
import subprocess

import pytest
from kazoo.security import make_acl, make_digest_acl

HEADER = "openssl_conf = init\n[init]\n"
WITHOUT_ALGORITHMS = {
    "fips": HEADER + "alg_section = algorithms\n[algorithms]\ndefault_properties = fips=yes\n",
    "base": HEADER + "providers = providers\n[providers]\nbase = on\n[on]\nactivate = 1\n",
    "null": HEADER + "providers = providers\n[providers]\nnull = on\n[on]\nactivate = 1\n",
    "missing module": "config_diagnostics = 1\n"
    + HEADER
    + "providers = providers\n[providers]\nabsent = on\n[on]\nactivate = 1\n",
    "no random numbers": HEADER + "random = random\n[random]\nrandom = ABSENT-DRBG\n",
}
TLS_1_2_ONLY = (
    HEADER + "ssl_conf = ssl\n[ssl]\nsystem_default = tls\n[tls]\nMaxProtocol = TLSv1.2\n"
)
JAAS = 'Server { org.apache.zookeeper.server.auth.DigestLoginModule required user_ann="pw"; };'


@pytest.fixture
def key(deployment):
    return deployment.key_setting()


@pytest.fixture(params=WITHOUT_ALGORITHMS)
def restrict(request, deployment, monkeypatch):
    """Returns a function that sets OPENSSL_CONF for the processes that start afterwards."""
    file = deployment.file("openssl.cnf", WITHOUT_ALGORITHMS[request.param])
    return lambda: monkeypatch.setenv("OPENSSL_CONF", str(file))


def run(*arguments, **variables):
    return subprocess.run(
        ["covey", *arguments],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=30,
        check=False,
    )


def assert_names_the_cause(message):
    assert "OpenSSL cannot provide TLS" in message
    assert os.environ["OPENSSL_CONF"] in message


def test_digest_and_sasl_logins_work(deployment, restrict):
    restrict()
    server = deployment.standalone(
        "authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
        f"java.security.auth.login.config={deployment.file('jaas.conf', JAAS)}",
    )
    owner = deployment.kazoo(server.address, auth_data=[("digest", "ann:pw")])
    owner.create("/digest", b"one", [make_digest_acl("ann", "pw", all=True)])
    owner.create("/sasl", b"two", [make_acl("sasl", "ann", all=True)])
    assert owner.get("/digest")[0] == b"one"

    login = {"mechanism": "DIGEST-MD5", "username": "ann", "password": "pw"}
    assert deployment.kazoo(server.address, sasl_options=login).get("/sasl")[0] == b"two"

    assert run("get", "/digest", "-s", server.address, COVEY_DIGEST="ann:pw").stdout == "one"
    assert run("get", "/sasl", "-s", server.address, COVEY_SASL="ann:pw").stdout == "two"
    assert run("get", "/digest", "-s", server.address, COVEY_DIGEST="ann:wrong").returncode == 5


def test_an_ensemble_without_tls_works_and_a_key_can_be_made(deployment, restrict):
    restrict()
    first, _, third = deployment.ensemble()
    deployment.kazoo(first.address).create("/a", b"x")
    assert run("get", "/a", "-s", third.address).stdout == "x"
    assert run("keygen", deployment.directory / "key").returncode == 0
    assert len(bytes.fromhex((deployment.directory / "key").read_text())) == 32


def test_the_shared_key_is_refused_at_start(deployment, key, restrict):
    restrict()
    assert_names_the_cause(deployment.refusal(1, key, *deployment.lines(1, 2, 3)))


def test_the_shared_key_is_refused_at_start_without_tls_1_3(deployment, key, monkeypatch):
    monkeypatch.setenv("OPENSSL_CONF", str(deployment.file("openssl.cnf", TLS_1_2_ONLY)))
    assert_names_the_cause(deployment.refusal(1, key, *deployment.lines(1, 2, 3)))


def test_certificates_are_refused_at_start(deployment, authority, restrict):
    settings = authority.secure_port(deployment.port())
    restrict()
    assert_names_the_cause(deployment.refusal(1, *settings))


def test_a_client_that_wants_tls_says_why_it_cannot(deployment, restrict):
    server = deployment.standalone()
    restrict()
    done = run("ls", "--tls", "-s", server.address)
    assert done.returncode == 1
    assert_names_the_cause(done.stderr)
