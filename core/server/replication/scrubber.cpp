#include "core/server/replication/scrubber.hpp"

#include <algorithm>

namespace covey::server {
namespace {

// Together these two read about 20 MiB a second.
constexpr std::size_t kStepBytes = kMiB;
constexpr Milliseconds kStepInterval{50};
// After a pass, the scrubber rests one scrub_interval for this many steps. By default it therefore
// reads a gigabyte once an hour.
constexpr int kStepsPerInterval = 10;

}  // namespace

void Scrubber::end_turn(Zxid through, std::uint64_t sequence) {
  if (context_.now < next_step_) {
    context_.wake_by(next_step_);
    return;
  }
  if (!pass_) {
    pass_ = std::make_shared<storage::Scrubber>(context_.directories(), through, sequence);
    rest_ = {};
  }
  next_step_ = kNever;
  context_.add_disk_job_with_result(
      DiskLane::bulk, [pass = pass_] { return pass->step(kStepBytes); },
      [this, pass = pass_](bool has_more) {
        if (pass == pass_) {
          step_done(*pass, has_more);
        }
      });
}

void Scrubber::step_done(const storage::Scrubber& pass, bool has_more) {
  if (has_more) {
    next_step_ = context_.now + kStepInterval;
    rest_ += context_.options.scrub_interval / kStepsPerInterval;
    return;
  }
  ++context_.metrics.scrubs;
  pass_.reset();
  next_step_ = context_.now + std::max<Duration>(context_.options.scrub_interval, rest_);
  for (const std::string& error : pass.errors()) {
    context_.logger().warning("could not read a file to verify it: {}", error);
  }
  std::ranges::for_each(pass.damaged(), on_damage_);
}

void Scrubber::abandon() {
  pass_.reset();
  next_step_ = context_.now + context_.options.scrub_interval;
}

}  // namespace covey::server
