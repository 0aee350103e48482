#include "core/server/replication/election_timeout.hpp"

#include <algorithm>
#include <chrono>

namespace covey::server {
namespace {

// Each false suspicion beyond this many doubles the timeout.
constexpr int kToleratedSuspicions = 2;
constexpr int kMaxDoublings = 3;
// One false suspicion is forgotten each time that a leader has lasted this many usual timeouts.
constexpr int kTimeoutsToForget = 40;

}  // namespace

Duration ElectionTimeout::value() const {
  const int doublings = std::max(false_suspicions_ - kToleratedSuspicions, 0);
  return context_.options.election_timeout * (1U << static_cast<unsigned>(doublings));
}

void ElectionTimeout::suspect(const Hello& peer) {
  const auto& period = zab_.serving_period();
  if (period && (period->leader == peer.from || period->leader == context_.options.id) &&
      peer.incarnation != 0) {
    suspicions_[peer.from] = {peer.incarnation, *period, context_.now};
  }
}

void ElectionTimeout::link_up(const Hello& peer) {
  const auto found = suspicions_.extract(peer.from);
  if (!found) {
    return;
  }
  const Suspicion& suspicion = found.mapped();
  const Duration longest = context_.options.election_timeout * (1U << unsigned{kMaxDoublings});
  if (suspicion.incarnation != peer.incarnation || context_.now - suspicion.since > longest ||
      suspicion.period == zab_.serving_period()) {
    return;
  }
  // A leader that suspected several followers was still unseated only once.
  std::erase_if(suspicions_,
                [&](const auto& each) { return each.second.period == suspicion.period; });
  set_false_suspicions(std::min(false_suspicions_ + 1, kToleratedSuspicions + kMaxDoublings),
                       "servers keep falling silent and coming back");
}

void ElectionTimeout::end_turn() {
  if (!zab_.serving_period()) {
    stable_since_ = context_.now;
  } else if (false_suspicions_ > 0 && context_.now - stable_since_ >=
                                          kTimeoutsToForget * context_.options.election_timeout) {
    set_false_suspicions(false_suspicions_ - 1, "the leader has lasted");
  }
}

void ElectionTimeout::set_false_suspicions(int count, std::string_view reason) {
  const Duration before = value();
  false_suspicions_ = count;
  stable_since_ = context_.now;
  if (value() != before) {
    context_.logger().info("the election timeout is now {} ms, because {}",
                           std::chrono::duration_cast<Milliseconds>(value()).count(), reason);
  }
}

}  // namespace covey::server
