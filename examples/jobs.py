"""Three worker processes share a queue of mails. One crashes, and its job goes to another."""

import json
import multiprocessing
import os
import signal

import covey

MAILS = 20


def work(address: str, name: str, crashes: bool) -> None:
    stop = covey.Cancellation()
    signal.signal(signal.SIGTERM, lambda *_: stop.cancel())  # The job in hand is still finished.
    with covey.connect(address, session_timeout=1) as client, stop:
        jobs = client.queue("/queues/mail")
        try:
            while True:
                with jobs.take() as job:  # Leaving normally removes the job.
                    if crashes:
                        os.kill(os.getpid(), signal.SIGKILL)
                    send(client, job, name)
        except covey.Cancelled:
            pass


def send(client: covey.Client, job: covey.Job, name: str) -> None:
    """A job can be run again after a crash, so its effect must be safe to repeat."""
    mail = json.loads(job.data)
    client.put(f"/sent/{mail['id']}", name.encode(), fence=job)
    print(f"{name} sent mail {mail['id']} to {mail['to']}, at attempt {job.attempts}", flush=True)


def main() -> None:
    processes = multiprocessing.get_context("spawn")
    with covey.LocalCluster(settings={"minSessionTimeout": 1000}) as cluster:
        client = cluster.client()
        jobs, ids = client.queue("/queues/mail"), client.counter("/ids/mail")
        for number in range(MAILS):
            mail = {"id": ids.add(1), "to": f"customer-{number}@example.com"}
            jobs.put(json.dumps(mail).encode(), priority=1 if number % 5 == 0 else 0)

        crashing, *workers = (
            processes.Process(target=work, args=(cluster.address, name, name == "ann"), daemon=True)
            for name in ("ann", "bob", "eve")
        )
        crashing.start()
        crashing.join()
        for worker in workers:
            worker.start()

        with client.children_view("/sent") as view:
            sent = next(each for each in view.changes(timeout=30) if len(each) == MAILS)
        for worker in workers:
            worker.terminate()
            worker.join()
        repeats = sum(node.stat.version for node in sent.values())
        print(f"{len(sent)} of {MAILS} mails were sent, and {repeats or 'none'} twice.")


if __name__ == "__main__":
    main()
