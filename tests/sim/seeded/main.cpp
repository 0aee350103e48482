#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/parse.hpp"
#include "tests/sim/seeded/parallel_run.hpp"

namespace covey::sim {
namespace {

constexpr std::string_view kUsage = R"(Usage: covey_sim FIRST_SEED LAST_SEED
       covey_sim SEED [--trace]

Runs Covey's servers and clients through the faults that each seed decides, and checks their
promises. A range uses every core. --trace prints what happens; faults are marked with "!".
)";

// Each counter's name begins with one of these prefixes.
constexpr auto kSections = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"shape: ", "Seeds by shape of cluster"},
    {"fault: ", "Faults injected"},
    {"sync: ", "Ways in which a follower caught up"},
    {"path: ", "Other paths reached"},
    {"work: ", "Clients' work"},
});

int report(const RunSummary& summary, std::string_view program) {
  for (const auto& [prefix, heading] : kSections) {
    fmt::print("{}\n", heading);
    for (const auto& [name, count] : summary.counters) {
      if (name.starts_with(prefix)) {
        fmt::print("{:>12}  {}\n", count, name.substr(prefix.size()));
      }
    }
  }
  for (const auto& [seed, why] : summary.failures) {
    fmt::print("Seed {} failed: {}\n  Replay it with: {} {} --trace\n", seed, why, program, seed);
  }
  fmt::print("{} seeds, {:.1f} simulated hours, {} failed\n", summary.seeds,
             std::chrono::duration<double, std::ratio<3600>>(summary.simulated).count(),
             summary.failures.size());
  return summary.failures.empty() ? 0 : 1;
}

int run(std::span<char*> arguments) {
  std::vector<std::string_view> words(arguments.begin() + 1, arguments.end());
  const bool trace = std::erase(words, "--trace") > 0;
  const auto first = parse_number<std::uint64_t>(words.empty() ? "" : words.front());
  const auto last = parse_number<std::uint64_t>(words.empty() ? "" : words.back());
  if (first && words.size() == 1) {
    RunSummary summary;
    summary.add(*first, run_seed(*first, trace ? Tracing::print : Tracing::off));
    return report(summary, arguments.front());
  }
  if (first && last && *first <= *last && words.size() == 2 && !trace) {
    return report(run_seeds(*first, *last), arguments.front());
  }
  fmt::print(stderr, "{}", kUsage);
  return 2;
}

}  // namespace
}  // namespace covey::sim

int main(int argc, char** argv) {
  return covey::sim::run({argv, static_cast<std::size_t>(argc)});
}
