"""SASL, required authentication, and what a client without rights can learn."""

import pytest
from kazoo.exceptions import InvalidACLError, NoAuthError
from kazoo.security import make_acl, make_digest_acl
from puresasl.client import SASLClient

from harness.deployment import SUPER, SUPER_DIGEST, log_of, zookeeper_cli
from harness.wire import EVENT_XID, OPEN_ACL, Op, Session, encode, four_letter_word

MODULE = "org.apache.zookeeper.server.auth.DigestLoginModule required"
USERS = f'Server {{ {MODULE} user_ann="marker-1" user_root="marker-2" user_super="marker-3"; }};'
OP_SASL = 102
NO_AUTH, AUTH_FAILED, AUTH_REQUIRED = -102, -115, -124


@pytest.fixture
def sasl(deployment):
    return [
        "authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
        f"java.security.auth.login.config={deployment.file('jaas.conf', USERS)}",
    ]


def log_in(deployment, server, user, password):
    options = {"mechanism": "DIGEST-MD5", "username": user, "password": password}
    client = deployment.kazoo(server.address, sasl_options=options)
    client.exists("/")
    return client


def fail_to_log_in(session, *behind):
    """Sends a wrong SASL response, with the requests `behind` after it. Returns the error code."""
    client = SASLClient("zk-sasl-md5", "zookeeper", "DIGEST-MD5", username="ann", password="wrong")
    answer = client.process(session.call(OP_SASL, b"").buffer())
    session.send_frames([encode(1, OP_SASL, answer), *behind])
    return session.read_reply().error


def test_sasl_identity_holds_on_every_server(deployment, sasl):
    first, second, third = deployment.ensemble(*sasl, "superUser.ops=root")
    log_in(deployment, first, "ann", "marker-1").create(
        "/a", b"x", [make_acl("auth", "", all=True)]
    )

    ann = log_in(deployment, second, "ann", "marker-1")
    assert ann.get_acls("/a")[0] == [make_acl("sasl", "ann", all=True)]
    assert log_in(deployment, third, "root", "marker-2").set("/a", b"y").version == 1
    for stranger in deployment.kazoo(third.address), log_in(deployment, third, "super", "marker-3"):
        with pytest.raises(NoAuthError):
            stranger.get("/a")


# DIGEST-MD5 hashes the first as ISO 8859-1, and the second as UTF-8.
@pytest.mark.parametrize("password", ["pässwort", "pässwort-€"])
def test_java_client_logs_in_where_sasl_is_required(deployment, sasl, password):
    deployment.file("jaas.conf", USERS.replace("marker-1", password))
    server = deployment.standalone(*sasl, "sessionRequireClientSASLAuth=true")
    entry = f'Client {{ {MODULE} username="ann" password="{password}"; }};'
    login = deployment.file("client.conf", entry)
    options = [f"-Djava.security.auth.login.config={login}", "-Dzookeeper.fips-mode=false"]
    printed = zookeeper_cli(server.address, ["create /a x sasl:ann:r", "whoami"], *options)
    assert "Created /a" in printed
    assert "sasl: ann" in printed

    with Session(server.address) as session:
        session.send(Op.EXISTS, "/", False)
        assert session.read_reply().error == AUTH_REQUIRED
        assert session.input.read() == b""


def test_a_wrong_login_after_a_right_one_gains_nothing(deployment, sasl):
    server = deployment.standalone(*sasl)
    ann = log_in(deployment, server, "ann", "marker-1")
    with Session(server.address) as session:
        create = encode(2, Op.CREATE, "/behind", b"", OPEN_ACL, 0)
        assert fail_to_log_in(session, create) == AUTH_FAILED
        assert session.input.read() == b""
    ann.sync("/")
    assert ann.exists("/behind") is None


def test_a_client_whose_login_failed_may_be_allowed_to_stay_anonymous(deployment, sasl):
    with Session(deployment.standalone(*sasl, "allowSaslFailedClients=true").address) as session:
        assert fail_to_log_in(session) == 0
        assert session.call(Op.WHO_AM_I).rest == encode([("ip", "127.0.0.1")])


def test_any_enforced_scheme_admits(deployment, sasl):
    server = deployment.standalone(
        *sasl, "enforce.auth.enabled=true", "enforce.auth.schemes=sasl,digest"
    )
    assert deployment.kazoo(server.address, auth_data=[("digest", "bob:pw")]).exists("/")
    assert log_in(deployment, server, "ann", "marker-1").exists("/")
    with Session(server.address) as session:
        session.send(Op.EXISTS, "/", False)
        assert session.read_reply().error == AUTH_REQUIRED


def test_digest_can_be_turned_off(deployment):
    server = deployment.standalone("DigestAuthenticationProvider.enabled=false")
    with pytest.raises(InvalidACLError):
        deployment.kazoo(server.address).create("/a", acl=[make_digest_acl("ann", "pw", all=True)])
    with Session(server.address) as session:
        session.send(Op.AUTH, 0, "digest", "ann:pw")
        assert session.read_reply().error == AUTH_FAILED


def test_a_client_without_rights_gets_no_stat_acl_or_event(deployment):
    server = deployment.standalone()
    owner = deployment.kazoo(server.address, auth_data=[("digest", "ann:pw")])
    anns = make_digest_acl("ann", "pw", all=True)
    with Session(server.address) as stranger:
        stranger.call(Op.ADD_WATCH, "/", 1)
        owner.create("/secret", acl=[anns])
        owner.set("/secret", b"x")
        owner.create("/open", acl=[anns, make_acl("world", "anyone", read=True)])
        event = stranger.read_reply()
        assert (event.xid, event.body) == (EVENT_XID, encode(1, 3, "/open"))

        for request in [(Op.EXISTS, "/secret", True), (Op.GET_ACL, "/secret")]:
            stranger.send(*request)
            assert stranger.read_reply()[2:] == (NO_AUTH, b"")
        acl = stranger.call(Op.GET_ACL, "/open")
        assert acl.vector(lambda: (acl.integer(), acl.buffer(), acl.buffer()))[0][2] == b"ann:x"


def test_listings_and_membership_changes_are_closed_by_default(deployment):
    server = deployment.ensemble("reconfigEnabled=true")[0]
    for word in "wchc", "wchp", "dump", "cons", "conf", "srst":
        assert "not in the whitelist" in four_letter_word(server.address, word)
    with pytest.raises(NoAuthError):
        deployment.kazoo(server.address, auth_data=SUPER).reconfig(None, "3", None)


def test_no_secret_or_forged_line_reaches_logs_or_status(deployment, sasl):
    server = deployment.standalone(
        *sasl, SUPER_DIGEST, "logLevel=debug", "4lw.commands.whitelist=*"
    )
    log_in(deployment, server, "ann", "marker-1").add_auth("digest", "bob\nforged:marker-4")
    with Session(server.address) as session, Session(server.address) as other:
        assert session.password != other.password
        session.send(Op.EXISTS, "/a\nforged", True)
        session.read_reply()
        other.send(Op.AUTH, 0, "scheme\nforged", "marker-5")
        other.read_reply()
        words = ["conf", "cons", "dump", "envi", "mntr", "stat", "wchc", "wchp"]
        shown = "".join(four_letter_word(server.address, word) for word in words) + log_of(server)
    assert r"/a\nforged" in shown
    for secret in "marker", "D/InIHSb", "\nforged", session.password.hex():
        assert secret not in shown
