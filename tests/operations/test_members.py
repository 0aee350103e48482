"""`covey members`."""

from harness import wait_for
from harness.exit_status import CONFLICT, NOT_FOUND, UNAVAILABLE, USAGE
from harness.load import live_session
from harness.wire import four_letter_word

RECONFIG = "reconfigEnabled=true"


def test_members_change_and_the_leadership_moves_under_load(cli, deployment):
    deployment.ensemble(RECONFIG)
    members = [1, 2, 3]

    def through_follower(*arguments):
        follower = next(number for number in members if number != deployment.leader())
        return cli.json("members", *arguments, "--servers", deployment.server(follower).address)

    def add(number):
        wait_for(deployment.launch(number, *deployment.lines(*members, number), RECONFIG).mode)
        assert through_follower("add", deployment.line(number)) == {"added": number}
        members.append(number)

    def remove(number, through):
        cli("members", "remove", number, "--servers", deployment.server(through).address)
        members.remove(number)
        deployment.server(number).kill()

    def lead(number):
        assert through_follower("lead", number) == {"leader": number}
        assert deployment.leader() == number

    with live_session(deployment, 1, 2, 3, 4, 5) as wait_for_writes:
        for step in (
            lambda: add(4),
            lambda: lead(4),
            lambda: lead(1),
            lambda: remove(1, through=1),  # The leader removes itself.
            lambda: add(5),
            lambda: lead(2),
            lambda: remove(3, through=5),
        ):
            step()
            wait_for_writes()
            assert [member["line"] for member in through_follower()] == deployment.lines(*members)


def test_refusals_name_the_cause_and_the_fix(cli, deployment):
    deployment.ensemble(RECONFIG, "4lw.commands.whitelist=srvr,mntr")
    leader = deployment.leader()
    up, down = (number for number in (1, 2, 3) if number != leader)
    cli.environment["COVEY_SERVERS"] = deployment.server(up).address
    for _ in range(2):  # The second time changes nothing.
        cli("members", "add", deployment.line(4, "observer").partition(";")[0])
    deployment.server(down).kill()
    wait_for(
        lambda: (
            "zk_synced_followers\t1" in four_letter_word(deployment.server(leader).address, "mntr")
        )
    )
    elsewhere = deployment.line(5).replace("server.5", f"server.{up}")

    for arguments, status, words in [
        (("add", "127.0.0.1:2888"), USAGE, "is not a line like"),
        (("add", deployment.line(5)), CONFLICT, "server 5 has not caught up"),
        (("add", deployment.line(5), "--force"), CONFLICT, "3 of the 4 voters"),
        (("add", elsewhere), CONFLICT, "is already a member"),
        (("add", deployment.line(1, "observer").replace(".1=", ".5=")), CONFLICT, "1 already has"),
        (("remove", 7), NOT_FOUND, "The members are 1, 2, 3, 4"),
        (("remove", up), CONFLICT, "2 of the 2 voters"),
        (("lead", 4), CONFLICT, "only a voter can lead"),
        (("lead", 7), NOT_FOUND, "there is no server 7"),
        (("lead", down), CONFLICT, "is not in sync"),
    ]:
        assert words in cli.error("members", *arguments, status=status)
    assert deployment.leader() == leader

    cli("members", "remove", down)

    deployment.server(leader).kill()
    wait_for(lambda: not deployment.server(up).mode())
    assert "no leader" in cli.error("members", "add", deployment.line(5), status=UNAVAILABLE)


def test_the_last_voter_cannot_be_removed(cli, deployment):
    cli.environment["COVEY_SERVERS"] = deployment.ensemble(RECONFIG)[0].address
    for number in (3, 2):
        wait_for(lambda: cli.status(deployment.server(1))["health"] == "healthy")
        cli("members", "remove", number)
    assert "would leave no voter" in cli.error("members", "remove", 1, status=CONFLICT)
    assert [member["line"] for member in cli.json("members")] == deployment.lines(1)


def test_fixed_members_can_still_be_listed_and_led(cli, ensemble, deployment):
    assert "reconfigEnabled=true" in cli.error("members", "remove", 1, status=CONFLICT)
    transferee = ensemble.followers()[0]
    number = ensemble.servers.index(transferee) + 1
    assert cli.out("members", "lead", number) == f"Server {number} leads.\n"
    assert ensemble.leader() is transferee
    assert "voter, leader" in cli.out("members", "list").splitlines()[number]

    single = deployment.standalone().address
    assert cli.json("members", "--servers", single) == []
    assert "standalone" in cli.error("members", "lead", 1, "--servers", single, status=CONFLICT)
