#include "core/runtime/server/socket_threads.hpp"

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/config/config.hpp"
#include "core/os/processors.hpp"
#include "core/os/signals.hpp"
#include "core/os/system.hpp"

namespace covey::runtime {
namespace {

constexpr const char* kForceVariable = "COVEY_FORCE_SOCKET_THREADS";
// The loop needs one processor, and the disk lanes and the kernel another.
constexpr std::size_t kReservedProcessors = 2;
// With more threads than this, the loop's own share of each request is the limit.
constexpr std::size_t kMaxDefaultSocketThreads = 8;
// A thread takes tens of microseconds to wake, so it is woken only for at least this much work.
constexpr Work kWorkPerThread = Duration{50};
// The last jobs of a batch mostly end within this time, which is less than a sleep would cost.
constexpr Duration kSpinTime{20};

}  // namespace

SocketThreads::Options SocketThreads::Options::choose(std::optional<std::size_t> setting) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread of Covey changes the environment.
  if (const char* const value = std::getenv(kForceVariable); value != nullptr && *value != '\0') {
    const std::size_t threads = parse_number<std::size_t>(value).value_or(0);
    if (threads == 0 || threads > config::kMaxSocketThreads) {
      throw config::ConfigError(text("{} must be a number from 1 to {}, not {}.", kForceVariable,
                                     config::kMaxSocketThreads, printable(value)));
    }
    return {.threads = threads, .is_forced = true};
  }
  const std::size_t spare =
      std::max(os::usable_processors(), kReservedProcessors) - kReservedProcessors;
  return {.threads = setting.value_or(std::min(spare, kMaxDefaultSocketThreads))};
}

SocketThreads::~SocketThreads() {
  const std::scoped_lock lock(mutex_);
  is_stopping_ = true;
  has_vacancy_.notify_all();
}

void SocketThreads::run(std::size_t count, Work work, const Job& job) {
  // The loop takes one share itself.
  const std::size_t shares = std::min<std::size_t>(count, work / kWorkPerThread);
  const std::size_t helpers =
      start(options_.is_forced ? count : std::max<std::size_t>(shares, 1) - 1);
  if (helpers == 0) {
    for (std::size_t index = 0; index < count; ++index) {
      job(index);
    }
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    job_ = &job;
    count_ = count;
    next_index_ = 0;
    vacancies_ = helpers;
  }
  has_vacancy_.notify_one();
  if (!options_.is_forced) {
    run_jobs();
    for (const Instant end = os::now() + kSpinTime; active_ > 0 && os::now() < end;) {
    }
  }
  await_threads();
}

std::size_t SocketThreads::start(std::size_t wanted) {
  try {
    while (threads_.size() < std::min(wanted, options_.threads)) {
      threads_.push_back(os::start_thread_without_signals([this] { help(); }));
    }
  } catch (const std::system_error&) {
    // A limit on threads must not stop a server just when it is busiest.
    options_.threads = threads_.size();
  }
  return std::min(wanted, threads_.size());
}

void SocketThreads::help() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_vacancy_.wait(lock, [this] { return vacancies_ > 0 || is_stopping_; });
    if (is_stopping_) {
      return;
    }
    ++active_;
    // Each thread wakes up to two more, so the loop pays for only one.
    const std::size_t to_wake = next_index_ < count_ ? std::min<std::size_t>(vacancies_ - 1, 2) : 0;
    --vacancies_;
    lock.unlock();
    for (std::size_t woken = 0; woken < to_wake; ++woken) {
      has_vacancy_.notify_one();
    }
    run_jobs();
    lock.lock();
    vacancies_ = 0;
    if (--active_ == 0) {
      lock.unlock();
      is_finished_.notify_one();
      lock.lock();
    }
  }
}

void SocketThreads::run_jobs() {
  for (std::size_t index = next_index_++; index < count_; index = next_index_++) {
    try {
      (*job_)(index);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
    }
  }
}

// A thread that has not woken by now finds no vacancy, so the loop never waits for one to wake.
void SocketThreads::await_threads() {
  std::unique_lock lock(mutex_);
  is_finished_.wait(lock, [this] { return active_ == 0 && next_index_ >= count_; });
  vacancies_ = 0;
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

}  // namespace covey::runtime
