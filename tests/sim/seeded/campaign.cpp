#include "tests/sim/seeded/campaign.hpp"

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
constexpr std::size_t kMostFailures = 20;

struct Range {
  std::uint64_t first;
  std::uint64_t last;
};

struct Worker {
  Range seeds;
  std::FILE* findings;
};

void write(const Findings& findings, std::FILE* file) {
  std::ostringstream out;
  out << findings.seeds << ' ' << findings.simulated.count() << ' ' << findings.tally.size();
  for (const auto& [name, count] : findings.tally) {
    out << ' ' << count << std::quoted(name);
  }
  for (const auto& [seed, why] : findings.failures) {
    out << ' ' << seed << std::quoted(why);
  }
  fmt::print(file, "{}", out.str());
  std::fflush(file);
}

Findings read(std::FILE* file) {
  std::ifstream in(text("/proc/self/fd/{}", fileno(file)));
  Findings findings;
  Duration::rep simulated = 0;
  std::size_t tallied = 0;
  in >> findings.seeds >> simulated >> tallied;
  check(!in.fail(), "a worker that ends well leaves its findings");
  findings.simulated = Duration{simulated};
  std::string words;
  for (std::uint64_t number = 0; in >> number >> std::quoted(words);) {
    if (findings.tally.size() < tallied) {
      findings.tally[words] = number;
    } else {
      findings.failures[number] = words;
    }
  }
  return findings;
}

[[noreturn]] void work(const Worker& worker) {
  const rlimit limit{kProcessorSecondsPerProcess, kProcessorSecondsPerProcess};
  setrlimit(RLIMIT_CPU, &limit);
  // The next seed needs the memory again. NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
  mallopt(M_TRIM_THRESHOLD, 1024 * kMiB);
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  Findings findings;
  // A failure is reported at once, since the seeds after it may be slow to fail too.
  while (findings.failures.empty() && findings.seeds <= worker.seeds.last - worker.seeds.first) {
    const std::uint64_t seed = worker.seeds.first + findings.seeds;
    findings.add(seed, run_seed(seed));
  }
  write(findings, worker.findings);
  std::exit(0);  // NOLINTEND(concurrency-mt-unsafe)
}

class Campaign {
 public:
  explicit Campaign(Range seeds) : waiting_{seeds} {}

  Findings run() && {
    const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
    while (true) {
      while (!waiting_.empty() && workers_.size() < cores &&
             findings_.failures.size() < kMostFailures) {
        start_worker();
      }
      if (workers_.empty()) {
        return std::move(findings_);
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
    check(worker.findings != nullptr, "a temporary file can be made");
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
      const Findings findings = read(file);
      record(findings);
      if (findings.seeds <= seeds.last - seeds.first) {
        waiting_.push_front({seeds.first + findings.seeds, seeds.last});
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

  void record(const Findings& findings) {
    for (const auto& [seed, why] : findings.failures) {
      fmt::print("Seed {} failed: {}\n", seed, why);
    }
    std::fflush(stdout);
    findings_.add(findings);
  }

  std::deque<Range> waiting_;
  std::map<pid_t, Worker> workers_;
  Findings findings_;
};

}  // namespace

void Findings::add(std::uint64_t seed, const RunResult& result) {
  add({.seeds = 1, .simulated = result.simulated, .tally = result.tally});
  if (result.violation) {
    failures.emplace(seed, *result.violation);
  }
}

void Findings::add(const Findings& more) {
  seeds += more.seeds;
  simulated += more.simulated;
  for (const auto& [name, count] : more.tally) {
    tally[name] += count;
  }
  failures.insert(more.failures.begin(), more.failures.end());
}

Findings run_campaign(std::uint64_t first, std::uint64_t last) {
  return Campaign({first, last}).run();
}

}  // namespace covey::sim
