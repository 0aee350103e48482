#include <memory>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/cli/bench/run.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/kit/json.hpp"
#include "core/cli/kit/output.hpp"

namespace covey::cli {
namespace {

struct BenchArguments {
  bench::Plan plan;
  bool json = false;
};

void measure(const bench::Plan& plan, bool json) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  const bench::Measurement measurement = bench::run(plan);
  const std::uint64_t requests = measurement.latencies.count();
  const double seconds = std::chrono::duration<double>(measurement.elapsed).count();
  const double rate = static_cast<double>(requests) / seconds;
  const double median = Microseconds(measurement.latencies.quantile(0.5)).count();
  const double p99 = Microseconds(measurement.latencies.quantile(0.99)).count();
  if (json) {
    print_json(Json::object({{"workload", plan.workload},
                             {"connections", plan.connections},
                             {"in_flight", plan.in_flight},
                             {"value_bytes", plan.value_bytes},
                             {"keys", plan.keys},
                             {"requests", requests},
                             {"seconds", seconds},
                             {"per_second", rate},
                             {"median_us", median},
                             {"p99_us", p99}}));
  } else {
    print_line(text("{}, {} x {}, {}-byte values, {} nodes: {} requests in {:.2f} s", plan.workload,
                    plan.connections, plan.in_flight, plan.value_bytes, plan.keys, requests,
                    seconds));
    print_line(text("{:.0f} per second, median {:.0f} us, p99 {:.0f} us", rate, median, p99));
  }
}

}  // namespace

Command bench_command() {
  constexpr double kDay = 86'400;
  const auto given = std::make_shared<BenchArguments>();
  bench::Plan& plan = given->plan;
  return {
      .name = "bench",
      .summary = "Measure any ZooKeeper-compatible servers",
      .arguments =
          {
              option("--servers", "HOSTS", into(plan.servers),
                     text("host:port,...[/chroot] (default {})", plan.servers)),
              option("--workload", "KIND",
                     one_of(plan.workload, {"read", "write", "mixed", "create"}),
                     "read, write, mixed, or create, which makes --keys nodes and stops"),
              option("--connections", "N", number(plan.connections, 1, 100'000),
                     "Sessions, spread over the servers"),
              option("--in-flight", "N", number(plan.in_flight, 1, 100'000),
                     "Unanswered requests on each connection"),
              option("--value-bytes", "N", number(plan.value_bytes, 0, kLargestMaxRequestBytes),
                     "The size of each random value"),
              option("--keys", "N", number(plan.keys, 1, 1'000'000'000),
                     "Nodes that the requests are spread over"),
              option("--read-percent", "N", number(plan.read_percent, 0, 100),
                     "Of the mixed workload"),
              option("--duration", "SECONDS", number(plan.seconds, 0.01, kDay),
                     "How long to measure for"),
              option("--warm-up", "SECONDS", number(plan.warm_up_seconds, 0, kDay),
                     "Of load before measuring"),
              flag("--keep", plan.keep, "Leave the nodes in place"),
              json_flag(given->json),
          },
      .notes = "It works under a new node, /covey-bench-*, which it deletes if it finishes.",
      .examples = {"covey bench --servers db1,db2,db3 --workload write --duration 5"},
      .run = [given] { measure(given->plan, given->json); },
  };
}

}  // namespace covey::cli
