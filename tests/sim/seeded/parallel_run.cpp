#include "tests/sim/seeded/parallel_run.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <thread>

#include "core/base/check.hpp"

namespace covey::sim {
namespace {

constexpr std::uint64_t kSeedsPerProcess = 100;
constexpr rlim_t kProcessorSecondsPerProcess = 120;
constexpr std::size_t kMaxFailures = 20;

struct Range {
  std::uint64_t first;
  std::uint64_t last;
};

struct Worker {
  Range seeds;
  std::FILE* summary_file;
};

void write(const RunSummary& summary, std::FILE* file) {
  std::ostringstream out;
  out << summary.seeds << ' ' << summary.simulated.count() << ' ' << summary.counters.size();
  for (const auto& [name, count] : summary.counters) {
    out << ' ' << count << std::quoted(name);
  }
  for (const auto& [seed, why] : summary.failures) {
    out << ' ' << seed << std::quoted(why);
  }
  fmt::print(file, "{}", out.str());
  std::fflush(file);
}

RunSummary read(std::FILE* file) {
  std::ifstream in(text("/proc/self/fd/{}", fileno(file)));
  RunSummary summary;
  Duration::rep simulated = 0;
  std::size_t counter_count = 0;
  in >> summary.seeds >> simulated >> counter_count;
  check(!in.fail(), "a worker that succeeds leaves its summary");
  summary.simulated = Duration{simulated};
  std::string words;
  for (std::uint64_t number = 0; in >> number >> std::quoted(words);) {
    if (summary.counters.size() < counter_count) {
      summary.counters[words] = number;
    } else {
      summary.failures[number] = words;
    }
  }
  return summary;
}

[[noreturn]] void work(const Worker& worker) {
  const rlimit limit{kProcessorSecondsPerProcess, kProcessorSecondsPerProcess};
  setrlimit(RLIMIT_CPU, &limit);
  // These keep freed memory for the next seed.
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
  mallopt(M_TRIM_THRESHOLD, 1024 * kMiB);
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  RunSummary summary;
  // A failure is reported at once, since the seeds after it may be slow to fail too.
  while (summary.failures.empty() && summary.seeds <= worker.seeds.last - worker.seeds.first) {
    const std::uint64_t seed = worker.seeds.first + summary.seeds;
    summary.add(seed, run_seed(seed));
  }
  write(summary, worker.summary_file);
  std::exit(0);  // NOLINTEND(concurrency-mt-unsafe)
}

class ParallelRun {
 public:
  explicit ParallelRun(Range seeds) : waiting_{seeds} {}

  RunSummary run() && {
    const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
    while (true) {
      while (!waiting_.empty() && workers_.size() < cores &&
             summary_.failures.size() < kMaxFailures) {
        start_worker();
      }
      if (workers_.empty()) {
        return std::move(summary_);
      }
      await_worker();
    }
  }

 private:
  void start_worker() {
    Range seeds = waiting_.front();
    if (seeds.last - seeds.first < kSeedsPerProcess) {
      waiting_.pop_front();
    } else {
      waiting_.front().first += kSeedsPerProcess;
      seeds.last = waiting_.front().first - 1;
    }
    const Worker worker{seeds, std::tmpfile()};
    check(worker.summary_file != nullptr, "a temporary file can be made");
    const pid_t child = fork();
    check(child >= 0, "a process can be started");
    if (child == 0) {
      work(worker);
    }
    workers_.emplace(child, worker);
  }

  void await_worker() {
    int status = 0;
    const pid_t child = wait(&status);
    const auto [seeds, file] = workers_.at(child);
    workers_.erase(child);
    if (status == 0) {
      const RunSummary summary = read(file);
      record(summary);
      if (summary.seeds <= seeds.last - seeds.first) {
        waiting_.push_front({seeds.first + summary.seeds, seeds.last});
      }
    } else if (seeds.first == seeds.last) {
      const std::string why = text("its process crashed or hung, with wait status {}", status);
      record({.seeds = 1, .failures = {{seeds.first, why}}});
    } else {
      const std::uint64_t middle = seeds.first + ((seeds.last - seeds.first) / 2);
      waiting_.insert(waiting_.begin(), {{seeds.first, middle}, {middle + 1, seeds.last}});
    }
    std::fclose(file);
  }

  void record(const RunSummary& summary) {
    for (const auto& [seed, why] : summary.failures) {
      fmt::print("Seed {} failed: {}\n", seed, why);
    }
    std::fflush(stdout);
    summary_.add(summary);
  }

  std::deque<Range> waiting_;
  std::map<pid_t, Worker> workers_;
  RunSummary summary_;
};

}  // namespace

void RunSummary::add(std::uint64_t seed, const RunResult& result) {
  add({.seeds = 1, .simulated = result.simulated, .counters = result.counters});
  if (result.violation) {
    failures.emplace(seed, *result.violation);
  }
}

void RunSummary::add(const RunSummary& more) {
  seeds += more.seeds;
  simulated += more.simulated;
  for (const auto& [name, count] : more.counters) {
    counters[name] += count;
  }
  failures.insert(more.failures.begin(), more.failures.end());
}

RunSummary run_seeds(std::uint64_t first, std::uint64_t last) {
  return ParallelRun({first, last}).run();
}

}  // namespace covey::sim
