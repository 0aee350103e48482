#include "tests/sim/world/process.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace covey::sim {
namespace {

constexpr std::int64_t kMillion = 1'000'000;
constexpr Duration kShortestWakeUp{5};
constexpr Duration kLongestWakeUp{60};
constexpr Duration kLongestSleep = std::chrono::hours{1};
constexpr std::uint64_t kMaxImmediateTurns = 20'000;

}  // namespace

Process::Process(std::string name, ProcessContext context, Random random)
    : name_(std::move(name)), context_(context), random_(random) {
  reset_clock();
}

void Process::wake() {
  if (!running() || paused_ || std::exchange(turn_scheduled_, true)) {
    return;
  }
  timeline().after(random_.between(kShortestWakeUp, kLongestWakeUp), [this] {
    turn_scheduled_ = false;
    if (running() && !paused_) {
      turn();
    }
  });
}

Instant Process::now() const {
  return clock_origin_ + on_own_clock(timeline().now());
}

Duration Process::on_own_clock(Duration time) const {
  return time * clock_rate_ppm_ / kMillion;
}

void Process::pause() {
  if (running()) {
    timeline().note(name_, "! paused");
    paused_ = frozen_ = true;
  }
}

void Process::resume() {
  if (std::exchange(paused_, false)) {
    timeline().note(name_, "! resumed");
    wake();
  }
}

std::uint64_t Process::times_logged(std::string_view words) const {
  std::uint64_t lines = 0;
  for (auto at = log_.find(words); at != std::string::npos;
       at = log_.find(words, log_.find('\n', at))) {
    ++lines;
  }
  return lines;
}

void Process::turn_ended(Instant next_turn) {
  ++turns_;
  frozen_ = paused_;
  immediate_turns_ = next_turn <= now() ? immediate_turns_ + 1 : 0;
  timeline().expect(immediate_turns_ < kMaxImmediateTurns,
                    "{} spins: it keeps asking for another turn at once", name_);
  next_turn_ = next_turn;
  set_alarm();
}

Entropy Process::entropy() {
  return [random = random_.fork()]() mutable { return random.next(); };
}

Logger Process::logger() {
  return Logger{[this](LogLevel level, std::string_view line) {
    timeline().note(name_, "{}", line);
    if (level != LogLevel::debug) {
      log_.append(line).push_back('\n');
    }
  }};
}

void Process::reset_clock() {
  const std::int64_t drift = context_.max_drift_ppm;
  clock_rate_ppm_ = kMillion + random_.pick({-drift, std::int64_t{0}, drift});
  clock_origin_ = Instant{random_.between(Duration{}, std::chrono::hours{1000})};
}

void Process::set_alarm() {
  if (next_turn_ <= now()) {
    wake();
    return;
  }
  const Duration sleep =
      (std::min(next_turn_ - now(), kLongestSleep) * kMillion / clock_rate_ppm_) + Duration{1};
  // An earlier alarm stays set, and sets this one when it fires. That keeps the event queue short.
  if (timeline().now() + sleep < alarm_) {
    alarm_ = timeline().now() + sleep;
    timeline().after(sleep, [this] {
      if (alarm_ == timeline().now()) {
        alarm_ = Duration::max();
        set_alarm();
      }
    });
  }
}

}  // namespace covey::sim
