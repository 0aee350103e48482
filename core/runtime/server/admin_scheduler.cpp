#include "core/runtime/server/admin_scheduler.hpp"

#include <algorithm>
#include <utility>

#include "core/admin/monitor/pages.hpp"
#include "core/base/limits.hpp"
#include "core/os/system.hpp"

namespace covey::runtime {
namespace {

// No further step, or piece of a listing, begins after this long.
constexpr Duration kSliceTime = Milliseconds{1};
constexpr std::size_t kSliceBytes = 64 * kKiB;

// The pause after some work is this many times as long as the work took. It is capped, because the
// process may have been suspended during the work.
constexpr int kPausePerWork = 4;
constexpr Duration kLongestPause = Milliseconds{50};

}  // namespace

void AdminScheduler::add(std::deque<Step>& steps, Step step) {
  steps.push_back(std::move(step));
  schedule_work();
}

void AdminScheduler::schedule_work() {
  if (!std::exchange(is_work_due_, true)) {
    pause_timer_.async_wait(
        [this](net::ErrorCode /*never cancelled*/) { loop_.after_turn([this] { work(); }); });
  }
}

void AdminScheduler::work() {
  const Instant start = os::now();
  for (std::deque<Step>* steps : {&first_steps_, &later_steps_}) {
    const Instant end = os::now() + kSliceTime;
    while (!steps->empty()) {
      const Step step = std::move(steps->front());
      steps->pop_front();
      step();
      if (os::now() >= end) {
        break;
      }
    }
  }
  pause_timer_.expires_after(std::min(kPausePerWork * (os::now() - start), kLongestPause));
  is_work_due_ = false;
  if (!first_steps_.empty() || !later_steps_.empty()) {
    schedule_work();
  }
}

std::optional<std::string> next_slice(admin::Listing& listing) {
  const Instant end = os::now() + kSliceTime;
  std::string slice;
  try {
    while (const auto piece = listing.next()) {
      slice += *piece;
      if (slice.size() >= kSliceBytes || os::now() >= end) {
        break;
      }
    }
  } catch (const admin::TreeReplaced&) {
    return std::nullopt;
  }
  return slice;
}

}  // namespace covey::runtime
