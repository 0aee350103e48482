#include "core/server/replication/staleness_monitor.hpp"

#include <algorithm>
#include <utility>

namespace covey::server {
namespace {

constexpr Duration kMaxProbeInterval = Milliseconds{1000};

}  // namespace

void StalenessMonitor::begin_turn(Instant now) {
  now_ = now;
  update_staleness();
}

// The probes need no wake-up of their own, because the heartbeats bring regular turns.
void StalenessMonitor::advance() {
  if (const Epoch accepted = zab_.local().state().epochs.accepted; accepted != accepted_epoch_) {
    accepted_epoch_ = accepted;
    accepted_at_ = now_;
  }
  if (period_ != zab_.serving_period()) {
    period_ = zab_.serving_period();
    probes_.clear();
    next_probe_ = now_;
    last_probe_took_ = {};
    // A new leader has every write that was committed before it began to campaign. A follower
    // cannot tell how old its leader's history is, so it relies on its probes alone.
    if (period_ && period_->leader == context_.options.id) {
      current_as_of_ = accepted_at_;
    }
  }
  for (; !probes_.empty() && probes_.front().read_index <= forwarder_.confirmed_read_index();
       probes_.pop_front()) {
    current_as_of_ = probes_.front().sent;
    last_probe_took_ = now_ - probes_.front().sent;
  }
  if (leads_alone()) {
    last_probe_took_ = {};
  } else if (period_ && now_ >= next_probe_) {
    probes_.push_back({forwarder_.request_read_index(), now_});
    next_probe_ = now_ + probe_interval();
  }
  update_staleness();
}

Duration StalenessMonitor::lag() const {
  return std::max(last_probe_took_, probes_.empty() ? Duration{} : now_ - probes_.front().sent);
}

void StalenessMonitor::update_staleness() {
  if (leads_alone()) {
    current_as_of_ = now_;
  }
  context_.staleness = current_as_of_ ? now_ - *current_as_of_ : Duration::max();
  const Duration limit = context_.options.max_staleness;
  const bool was_stale = is_stale_;
  is_stale_ = context_.staleness > (was_stale ? limit / 2 : limit);

  // A server that has just joined a leader is stale until its first probe returns. That is normal.
  if (is_stale_ && period_ && (!was_stale || lag() > limit / 2) &&
      !std::exchange(has_warned_, true)) {
    context_.logger().warning(
        "this server is stale: its data may be more than {} ms old. It serves no clients until it "
        "has caught up",
        context_.options.max_staleness.count());
  } else if (!is_stale_ && std::exchange(has_warned_, false)) {
    context_.logger().info("this server has caught up, and serves clients again");
  }
}

// A ping is answered at once only while the staleness is below a third of the session's timeout.
Duration StalenessMonitor::probe_interval() const {
  const Options& options = context_.options;
  const Duration for_pings =
      std::max(Duration{options.min_session_timeout} / 4, options.heartbeat_interval());
  return std::min({kMaxProbeInterval, Duration{options.max_staleness} / 10, for_pings});
}

// Nothing can commit without the only voter, so its data is never stale.
bool StalenessMonitor::leads_alone() const {
  const auto is_self = [this](ServerId id) { return id == context_.options.id; };
  return period_ && is_self(period_->leader) && zab_.local().joint_config().all_agree(is_self);
}

}  // namespace covey::server
