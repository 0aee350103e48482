import argparse
import re
from contextlib import closing
from pathlib import Path
from urllib.request import urlopen

from bench import etcd, rows
from bench.etcd.servers import REQUESTS_PER_SECOND, WRITES, benchmark, rate_in, three_servers
from bench.system import COMMANDS, Effort, SystemUnderTest, parse_arguments
from bench.table import Sample, medians, print_comparison
from harness.usage import processor_seconds, resident_mib

# Reads are serializable, so that like ours they stay on one server.
LOADS = {
    "writes": ("Writes, 30 x 32", WRITES),
    "reads": ("Reads, 30 x 32", ["range", "key", "--consistency=s"]),
}


def measure_etcd(directory: Path, effort: Effort) -> rows.Samples:
    total = int(effort.seconds * REQUESTS_PER_SECOND)
    with three_servers(directory) as servers:
        ports, pids = list(servers), [server.pid for server in servers.values()]
        body = b'{"key": "a2V5", "value": "' + b"A" * 132 + b'AA=="}'  # "key", and 100 bytes.
        urlopen(f"http://127.0.0.1:{ports[0]}/v3/kv/put", body).close()
        for title, arguments in [load for load in LOADS.values() for _ in range(effort.runs)]:
            before = sum(map(processor_seconds, pids))
            report = benchmark(ports, total, *arguments)
            spent = (sum(map(processor_seconds, pids)) - before) / total
            yield Sample(title, "/s", rate_in(report))
            for detail, share in ("Median", 50), ("p99", 99):
                seconds = float(re.search(rf" {share}% in (\S+)", report)[1])
                yield Sample(title, "µs", 1e6 * seconds, detail)
            yield Sample(title, "µs", 1e6 * spent, "Servers' CPU for each")
            yield Sample(title, "MiB", max(map(resident_mib, pids)), "Memory")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.etcd", description=etcd.__doc__)
    arguments = parse_arguments(parser)
    theirs = medians("etcd", measure_etcd(arguments.directory, arguments.effort))
    with closing(
        SystemUnderTest(COMMANDS["covey"], arguments.directory, arguments.effort)
    ) as system:
        runs = [rows.GROUPS[name] for name in LOADS for _ in range(system.effort.runs)]
        ours = medians("covey", (sample for run in runs for sample in run(system)))
    print_comparison("etcd", theirs, ours)


main()
