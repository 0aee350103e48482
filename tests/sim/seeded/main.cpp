#include <fmt/core.h>

#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tests/sim/seeded/seeded_run.hpp"

namespace covey::sim {
namespace {

constexpr std::string_view kUsage = R"(Usage: covey_sim FIRST_SEED [LAST_SEED] [--trace]

Runs Covey's servers and clients through the faults that each seed decides, and checks their
promises. --trace prints what happens; faults are marked with "!".
)";
constexpr std::uint64_t kMostViolations = 20;

std::optional<std::uint64_t> parse_seed(std::string_view word) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), seed);
  return error == std::errc{} && end == word.end() ? std::optional(seed) : std::nullopt;
}

int run_seeds(std::string_view program, std::uint64_t first, std::uint64_t last, bool trace) {
  Tally total;
  Duration simulated{};
  std::uint64_t seeds = 0;
  std::uint64_t violations = 0;
  for (; seeds <= last - first && violations < kMostViolations; ++seeds) {
    const std::uint64_t seed = first + seeds;
    const RunResult result = run_seed(seed, trace);
    simulated += result.simulated;
    for (const auto& [name, count] : result.tally) {
      total[name] += count;
    }
    if (result.violation) {
      ++violations;
      fmt::print("Seed {} failed: {}\n  Replay it with: {} {} --trace\n", seed, *result.violation,
                 program, seed);
      std::fflush(stdout);
    }
  }
  for (const auto& [name, count] : total) {
    fmt::print("{:>12}  {}\n", count, name);
  }
  fmt::print("{} seeds, {:.1f} simulated hours, {} failed\n", seeds,
             std::chrono::duration<double, std::ratio<3600>>(simulated).count(), violations);
  return violations == 0 ? 0 : 1;
}

int run(std::span<char*> arguments) {
  std::vector<std::string_view> words(arguments.begin() + 1, arguments.end());
  const bool trace = std::erase(words, "--trace") > 0;
  if (words.size() == 1 || words.size() == 2) {
    const auto first = parse_seed(words.front());
    const auto last = parse_seed(words.back());
    if (first && last && *first <= *last) {
      return run_seeds(arguments.front(), *first, *last, trace);
    }
  }
  fmt::print(stderr, "{}", kUsage);
  return 2;
}

}  // namespace
}  // namespace covey::sim

int main(int argc, char** argv) {
  return covey::sim::run({argv, static_cast<std::size_t>(argc)});
}
