"""What an operator sees of a follower whose link is slower than the writes."""

import time

from harness import wait_for
from harness.web import ask, metrics
from harness.wire import Session, four_letter_word

BYTES_PER_SECOND = 500_000
DEGRADED = 9


def test_a_stale_follower_is_neither_ready_nor_healthy(cli, deployment, relays):
    slow, _, leader = (deployment.server(number) for number in (1, 2, 3))
    http_port = deployment.port()
    http = f"127.0.0.1:{http_port}"

    def line(caller, callee):
        direct, address = deployment.line(callee), deployment.server(callee).quorum_address
        if caller == callee or 1 not in (caller, callee):
            return direct
        return direct.replace(address, relays.open(caller, callee, address))

    for number in (1, 2, 3):
        deployment.launch(
            number,
            *(line(number, other) for other in (1, 2, 3)),
            *("tickTime=2000", "syncLimit=1", "4lw.commands.whitelist=*"),
            f"admin.serverPort={http_port}" if number == 1 else "admin.enableServer=false",
        )
    wait_for(lambda: slow.mode() and leader.mode())
    cli("members", "lead", 3, "--servers", leader.address)  # Any server may have won the election.
    wait_for(lambda: (slow.mode(), leader.mode()) == ("follower", "leader"))
    assert ask(http, "/readyz").status == 200

    relays.gates[3, 1] = lambda size: time.sleep(size / BYTES_PER_SECOND)
    with Session(leader.address) as writer:
        for _ in range(12):
            writer.set("/", bytes(BYTES_PER_SECOND))
    wait_for(lambda: ask(http, "/readyz").status == 503)
    assert four_letter_word(slow.address, "isro") == "null"
    gauges = metrics(http)
    assert (gauges["covey_stale"], gauges["covey_has_leader"]) == (1, 1)
    table = cli.out("status", "--servers", leader.address, status=DEGRADED)
    assert " s behind" in table
    assert "Server 1 serves no clients" in table

    relays.gates.clear()
    wait_for(lambda: ask(http, "/readyz").status == 200)
    wait_for(lambda: cli("status", "--servers", leader.address, status=None).returncode == 0)
    assert slow.output().count("this server is stale") == 1
