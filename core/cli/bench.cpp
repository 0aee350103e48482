#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/cli/bench/run.hpp"
#include "core/cli/commands.hpp"

namespace covey::cli {
namespace {

void print(const bench::Plan& plan, const bench::Measurement& measurement, bool json) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  const std::uint64_t requests = measurement.latencies.count();
  const double seconds = std::chrono::duration<double>(measurement.elapsed).count();
  const double rate = static_cast<double>(requests) / seconds;
  const double median = Microseconds(measurement.latencies.quantile(0.5)).count();
  const double p99 = Microseconds(measurement.latencies.quantile(0.99)).count();
  if (json) {
    std::cout << text(R"({{"workload": "{}", "connections": {}, "in_flight": {}, )"
                      R"("value_bytes": {}, "keys": {}, "requests": {}, "seconds": {:.6f}, )"
                      R"("per_second": {:.1f}, "median_us": {:.1f}, "p99_us": {:.1f}}})",
                      plan.workload, plan.connections, plan.in_flight, plan.value_bytes, plan.keys,
                      requests, seconds, rate, median, p99);
  } else {
    std::cout << text("{}, {} x {}, {}-byte values, {} nodes: {} requests in {:.2f} s\n",
                      plan.workload, plan.connections, plan.in_flight, plan.value_bytes, plan.keys,
                      requests, seconds)
              << text("{:.0f} per second, median {:.0f} us, p99 {:.0f} us", rate, median, p99);
  }
  std::cout << '\n';
}

}  // namespace

void add_bench(CLI::App& app) {
  constexpr double kDay = 86'400;
  auto plan = std::make_shared<bench::Plan>();
  CLI::App* command = app.add_subcommand("bench", "Measure any ZooKeeper-compatible servers");
  command->footer("It works under a new node, /covey-bench-*, which it deletes if it finishes.");
  command->option_defaults()->always_capture_default();

  command->add_option("--servers", plan->servers, "host:port,host:port,...[/chroot]");
  command->add_option("--workload", plan->workload, "create makes --keys nodes, then stops")
      ->check(CLI::IsMember({"read", "write", "mixed", "create"}));
  command->add_option("--connections", plan->connections, "Sessions, spread over the servers")
      ->check(CLI::Range(1, 100'000));
  command->add_option("--in-flight", plan->in_flight, "Unanswered requests on each connection")
      ->check(CLI::Range(1, 100'000));
  command->add_option("--value-bytes", plan->value_bytes, "The size of each random value")
      ->check(CLI::Range(std::size_t{0}, kLargestMaxRequestBytes));
  command->add_option("--keys", plan->keys, "Nodes that the requests are spread over")
      ->check(CLI::Range(1, 1'000'000'000));
  command->add_option("--read-percent", plan->read_percent, "Of the mixed workload")
      ->check(CLI::Range(0, 100));
  command->add_option("--duration", plan->seconds, "Seconds to measure for")
      ->check(CLI::Range(0.01, kDay));
  command->add_option("--warm-up", plan->warm_up_seconds, "Seconds of load before measuring")
      ->check(CLI::Range(0.0, kDay));
  command->add_flag("--keep", plan->keep, "Leave the nodes in place");
  const CLI::Option* json = command->add_flag("--json")->description("Print one JSON object");

  command->callback([plan, json] { print(*plan, bench::run(*plan), json->count() > 0); });
}

}  // namespace covey::cli
