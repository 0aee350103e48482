"""Runs Curator's published tests, unchanged, on Covey, and those that fail there on ZooKeeper.

Each class runs in its own JVM and network namespace, and leaves its results and its log in
DIRECTORY/covey or DIRECTORY/zookeeper. The run fails if a test passes only on ZooKeeper, unless
curator/differences.txt gives the reason.
"""

import argparse
import os
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from harness.compilers import javac
from harness.ensemble import QUICK_JVM

SOURCES = Path(__file__).resolve().with_name("curator")
ISOLATE = SOURCES.parents[2] / "harness" / "isolate"
JAVA = [
    "java",
    *QUICK_JVM,
    "-enableassertions",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]
# Many of the tests depend on timing, so Curator's own build also gives each three tries.
TRIES = 3
TRIES_OF_A_RACE = 10

stopping = Event()


def short(test):
    """Class#method, without the package."""
    return test.rpartition(".")[2]


def class_of(test):
    return short(test).partition("#")[0]


def listed(test, file):
    """Whether a line of the file starts with the test or its class."""
    lines = (SOURCES / file).read_text().splitlines()
    return any(line.partition(" ")[0] in (class_of(test), short(test)) for line in lines)


@dataclass
class Target:
    """One kind of server, and the results on it."""

    directory: Path
    class_path: str
    timeout: int

    def results(self, test):
        return self.directory / f"{class_of(test)}.tsv"

    def tries(self, test):
        """Returns the outcome of each try so far: passed, failed or skipped."""
        file = self.results(test)
        rows = [line.split("\t") for line in file.read_text().splitlines()] if file.exists() else []
        return [row[1] for row in rows if row[0] == test]

    def outcome(self, test):
        """Returns the final outcome, or None while the test has yet to run or may try again."""
        tries = self.tries(test)
        most = TRIES_OF_A_RACE if listed(test, "races.txt") else TRIES
        return tries[-1] if tries and (tries[-1] != "failed" or len(tries) >= most) else None

    def forget(self, tests):
        for test in tests:
            self.results(test).unlink(missing_ok=True)
            self.results(test).with_suffix(".log").unlink(missing_ok=True)

    def run(self, tests, jobs):
        self.directory.mkdir(exist_ok=True)
        classes = defaultdict(list)
        for test in tests:
            classes[class_of(test)].append(test)
        with ThreadPoolExecutor(jobs) as pool:
            try:
                list(pool.map(self.run_class, sorted(classes.values(), key=len, reverse=True)))
            except BaseException:
                stopping.set()
                raise

    def run_class(self, tests):
        log = self.results(tests[0]).with_suffix(".log")
        while pending := [test for test in tests if not self.outcome(test)]:
            before = list(map(self.tries, pending))
            self.run_jvm(pending, log)
            if stopping.is_set():
                return
            if list(map(self.tries, pending)) == before:
                raise RuntimeError(f"The JVM ended without a result; see {log}")
        counts = dict(Counter(map(self.outcome, tests)))
        print(f"{self.directory.name}: {class_of(tests[0])} {counts}", flush=True)

    def run_jvm(self, tests, log):
        with TemporaryDirectory() as scratch, log.open("a") as output:
            java = [*JAVA, f"-Djava.io.tmpdir={scratch}", "-cp", self.class_path]
            runner = ["Runner", "run", self.results(tests[0]), str(self.timeout), *tests]
            jvm = subprocess.Popen(
                [ISOLATE, *java, *runner], stdout=output, stderr=output, start_new_session=True
            )
            while jvm.poll() is None and not stopping.wait(0.1):
                pass
            # The JVM's process group holds any servers that the tests left running.
            with suppress(ProcessLookupError):
                os.killpg(jvm.pid, signal.SIGKILL)
            jvm.wait()


def targets(directory, timeout):
    """Returns the targets for Covey and ZooKeeper. Covey's class path begins with an adapter."""
    jars = f"{directory}/jars/*"
    runner, adapter = directory / "runner", directory / "adapter"
    for classes, name in ((runner, "Runner"), (adapter, "ZooKeeperServerEmbeddedAdapter")):
        javac(classes, jars, SOURCES / f"{name}.java")
    return (
        Target(directory / "covey", f"{adapter}:{runner}:{jars}", timeout),
        Target(directory / "zookeeper", f"{runner}:{jars}", timeout),
    )


def discover(class_path, classes):
    command = [ISOLATE, *JAVA, "-cp", class_path, "Runner", "list", "org.apache.curator.framework"]
    tests = sorted(subprocess.check_output(command, text=True).split())
    if unknown := set(classes) - set(map(class_of, tests)):
        sys.exit(f"Curator has no test class {', '.join(sorted(unknown))}.")
    return [test for test in tests if not classes or class_of(test) in classes]


def verdict(test, covey, zookeeper):
    if covey.outcome(test) == "passed":
        return "passed" if len(covey.tries(test)) == 1 else "passed on a later try"
    if covey.outcome(test) == "skipped":
        return "disabled by Curator"
    if zookeeper.outcome(test) != "passed":
        return "failed on both"
    return "failed by design" if listed(test, "differences.txt") else "passed only on ZooKeeper"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="it has Curator's jars in jars/")
    parser.add_argument("classes", nargs="*", help="such as TestLeaderLatch; by default, all")
    parser.add_argument("--resume", action="store_true", help="keep the results so far")
    parser.add_argument("--jobs", type=int, default=6, help="classes to run at a time")
    parser.add_argument("--timeout", type=int, default=180, help="seconds for each test")
    return parser.parse_intermixed_args()


def main():
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    covey, zookeeper = targets(arguments.directory.resolve(), arguments.timeout)
    found = discover(zookeeper.class_path, arguments.classes)
    tests = [test for test in found if not listed(test, "exclusions.txt")]
    if not arguments.resume:
        covey.forget(tests)
        zookeeper.forget(tests)

    covey.run(tests, arguments.jobs)
    zookeeper.run([test for test in tests if covey.outcome(test) == "failed"], arguments.jobs)

    verdicts = defaultdict(list)
    for test in found:
        verdicts[verdict(test, covey, zookeeper) if test in tests else "excluded"].append(test)
    print(f"\nOf {len(found)} tests, {len(verdicts.pop('passed', []))} passed on the first try.")
    for name, group in sorted(verdicts.items()):
        print(f"{len(group)} {name}:", *map(short, group), sep="\n  ")
    if "passed only on ZooKeeper" in verdicts:
        sys.exit(f"Some pass only on ZooKeeper; see the logs in {covey.directory}.")
    if len(verdicts["failed on both"]) > 0.1 * len(found):
        sys.exit("So many fail on ZooKeeper too that the comparison means little.")


if __name__ == "__main__":
    main()
