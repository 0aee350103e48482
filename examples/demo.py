"""Three workers take turns under a lock, find each other and follow a setting, as a server dies."""

import logging
import multiprocessing
import sys
import time
from dataclasses import dataclass

import covey

WORKERS = {"ada": 36, "brian": 35, "carol": 33}  # Each number is an ANSI colour.
TURNS_EACH = 4
TIMEOUT = 30


@dataclass(frozen=True)
class Settings:
    batch: int


def say(who: str, what: str) -> None:
    line = f"{who:>7} | {what}"
    if sys.stdout.isatty():
        line = f"\033[{WORKERS.get(who, 1)}m{line}\033[0m"
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


def work(address: str, name: str) -> None:
    logging.getLogger("covey").setLevel(logging.ERROR)
    with (
        covey.connect(address) as client,
        client.config("/config/mail", Settings) as settings,
        client.registry.register("mail", address="127.0.0.1", port=8080, instance_id=name),
        client.barrier("/start", parties=len(WORKERS), timeout=TIMEOUT),
    ):
        others = [peer.id for peer in client.registry.watch("mail").value if peer.id != name]
        say(name, f"finds {' and '.join(others)} in the registry")
        for _ in range(TURNS_EACH):
            with client.lock("/locks/mail", timeout=TIMEOUT) as hold:
                # Without the lock, this read, pause and write would lose turns.
                turn = int(client.get("/turns").data) + 1
                time.sleep(0.2)
                client.set("/turns", b"%d" % turn, fence=hold)
                batch = settings.value.batch
                say(name, f"turn {turn:2}: sends {batch} mails, with token {hold.token:#x}")


def await_turn(turns: covey.Config[int], wanted: int) -> None:
    for turn in turns.changes(timeout=TIMEOUT):
        if turn >= wanted:
            time.sleep(0.1)  # This waits until the middle of the next turn.
            return


def main() -> None:
    logging.getLogger("covey").setLevel(logging.ERROR)
    started = time.monotonic()
    with covey.LocalCluster(servers=3) as cluster:
        say("cluster", f"three servers are up after {time.monotonic() - started:.2f} s")
        client = cluster.client()
        settings = client.config("/config/mail", default=Settings(batch=10))
        settings.set(settings.value)
        turns = client.config("/turns", int, default=0)
        turns.set(0)

        spawn = multiprocessing.get_context("spawn")
        workers = [
            spawn.Process(target=work, args=(cluster.address, name), daemon=True)
            for name in WORKERS
        ]
        for worker in workers:
            worker.start()

        await_turn(turns, 3)
        leader = cluster.leader()
        say("cluster", f"kills its leader, server {leader.id}, while the lock is held")
        killed = time.monotonic()
        cluster.kill(leader)
        settings.set(Settings(batch=50))
        gap = (time.monotonic() - killed) * 1000
        say(
            "cluster", f"server {cluster.leader().id} leads, and a write is done after {gap:.0f} ms"
        )
        say("config", "the batch size is now 50")

        await_turn(turns, 8)
        cluster.restart(leader)
        say("cluster", f"server {leader.id} is back, and has caught up")

        for worker in workers:
            worker.join()
        client.sync()
        counted, expected = int(client.get("/turns").data), len(WORKERS) * TURNS_EACH
        if counted != expected or any(worker.exitcode for worker in workers):
            sys.exit(f"The demo failed, with {counted} of {expected} turns counted.")
        say("done", f"{counted} turns, none lost or repeated")


if __name__ == "__main__":
    main()
