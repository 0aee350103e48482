"""`covey lock`: the command and its children run only while the lock is held."""

import fcntl
import os
import pty
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from harness import wait_for

pytestmark = pytest.mark.usefixtures("ensemble")

# One child ignores SIGTERM, and one leaves the session and its parent. Each prints its pid.
PROCESS_TREE = """
sh -c 'trap "" TERM; echo $$; exec sleep 100' &
(setsid sh -c 'echo $$; exec sleep 100' &)
echo $$
wait
"""


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except (FileNotFoundError, ProcessLookupError):
        return ["gone", "0"]


def running(pids):
    return [pid for pid in pids if state_of(pid)[0] not in ("gone", "Z")]


def start_process_tree(cli, **options):
    arguments = ["lock", "/l", "--session-timeout=4", "--", "sh", "-c", PROCESS_TREE]
    process = cli.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    return process, [int(process.stdout.readline()) for _ in range(3)]


def test_it_passes_arguments_input_token_and_status(cli):
    words = ["[1,2]", "{}", "", "--help", "--", "a b"]
    assert cli.out("lock", "/l", "--", "printf", "%s|", *words) == "|".join(words) + "|"
    assert cli("lock", "/l", "--", "cat", stdin=b"\0\xff").stdout == b"\0\xff"
    tokens = [int(cli.out("lock", "/l", "--", "printenv", "COVEY_LOCK_TOKEN")) for _ in range(2)]
    assert 0 < tokens[0] < tokens[1]
    cli("lock", "/l", "--", "sh", "-c", "exit 42", status=42)
    cli("lock", "/l", "--", "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)
    assert "No such file" in cli.error("lock", "/l", "--", "no-such-program", status=127)
    cli("lock", "/l", "--", "/dev/null", status=126)
    cli("lock", "l", "--", "true", status=125)
    assert cli.json("ls", "/l") == []


def test_contenders_take_turns(cli, tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")
    script = 'n=$(cat "$0"); sleep 0.01; echo $((n + 1)) > "$0"'
    contenders = [cli.start("lock", "/l", "--", "sh", "-c", script, counter) for _ in range(12)]
    assert [contender.wait() for contender in contenders] == [0] * 12
    assert counter.read_text() == "12\n"


def test_a_waiter_can_give_up_or_be_stopped(cli):
    holder = cli.start("lock", "/l", "--shared", "--", "cat", stdin=subprocess.PIPE)
    held = wait_for(lambda: cli.out("ls", "/l", status=None))
    cli("lock", "/l", "--shared", "--timeout=0", "--", "true")
    cli("lock", "/l", "--timeout=0", "--", "true", status=124)
    cli("lock", "/l", "--timeout=50ms", "--", "true", status=124)
    waiter = cli.start("lock", "/l", "--", "true")
    wait_for(lambda: cli.out("ls", "/l") != held)
    waiter.terminate()
    assert waiter.wait() == 128 + signal.SIGTERM
    assert cli.out("ls", "/l") == held
    holder.stdin.close()
    assert holder.wait() == 0


def test_each_signal_arrives_once_and_the_command_keeps_the_terminal(cli):
    script = """
import signal
wanted = {signal.SIGINT, signal.SIGUSR1, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print(input(), flush=True)
for _ in wanted:
    print(signal.sigwait(wanted).name, flush=True)
"""
    master, slave = pty.openpty()
    with os.fdopen(master, "wb", buffering=0) as keyboard, os.fdopen(slave, "rb"):
        process = cli.start(
            *("lock", "/l", "--", sys.executable, "-c", script),
            stdin=slave,
            stdout=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        keyboard.write(b"typed\n")
        assert process.stdout.readline() == b"typed\n"
        keyboard.write(b"\x03")
        assert process.stdout.readline() == b"SIGINT\n"
        for number in (signal.SIGUSR1, signal.SIGTERM):
            process.send_signal(number)
            assert process.stdout.readline().decode() == f"{number.name}\n"
        assert process.wait() == 0


def test_children_that_outlive_the_command_are_stopped(cli):
    pid = int(cli.out("lock", "/l", "--", "sh", "-c", "sleep 100 & echo $!"))
    assert running([pid]) == []


def test_a_deleted_node_stops_every_process(cli):
    process, pids = start_process_tree(cli)
    cli("rm", "-r", "/l", "--ephemerals", "--yes")
    assert process.wait() == 123
    assert running(pids) == []
    assert b"was lost" in process.stderr.read()


def test_a_lost_quorum_stops_every_process_and_an_election_does_not(cli, ensemble):
    process, pids = start_process_tree(cli)
    ensemble.leader().kill()
    cli("lock", "/l", "--timeout=0", "--", "true", status=124)
    assert running(pids) == pids
    ensemble.leader().kill()
    assert process.wait() == 123
    assert running(pids) == []


@pytest.mark.parametrize("victim", ["front", "holder", "job"])
def test_every_process_is_gone_before_a_rival_runs_when_covey_is_killed(cli, victim):
    process, pids = start_process_tree(cli, start_new_session=True)
    [holder] = {
        parent for pid in pids if int(state_of(parent := int(state_of(pid)[1]))[1]) == process.pid
    }
    wait_for(lambda: os.getpgid(holder) == holder)
    os.kill({"front": process.pid, "holder": holder, "job": -process.pid}[victim], signal.SIGKILL)
    script = "for pid; do test ! -e /proc/$pid || exit 1; done"
    cli("lock", "/l", "--timeout=20", "--", "sh", "-c", script, "sh", *pids)
    assert process.wait() == (123 if victim == "holder" else -signal.SIGKILL)
