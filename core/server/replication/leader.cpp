#include "core/server/replication/leader.hpp"

#include <algorithm>

#include "core/base/codec.hpp"
#include "core/base/overloaded.hpp"

namespace covey::server {
namespace {

// To stay short, a turn expires at most this many sessions and reaps at most this many nodes.
constexpr int kMaxRemovalsPerTurn = 1000;
// After a renewal, the next turn comes within this time. Restarting the lease in begin_turn()
// therefore lengthens it by no more than this.
constexpr Milliseconds kLeaseRestartDelay{10};

}  // namespace

Leader::Leader(Context& context, zab::QuorumPeer& zab, const PeerLinks& links, Epoch epoch)
    : context_(context),
      zab_(zab),
      links_(links),
      sequencer_(*context.state, epoch, context.options.policy,
                 [&zab](const auto& voters) { return zab.can_form_quorum(voters); }),
      next_reaping_(context.now + context.options.reap_interval) {
  begin_turn();
  for (const auto& [id, session] : context.state->sessions()) {
    Milliseconds timeout{session.info.timeout_ms};
    if (id == tree::kLostSessions) {
      timeout = std::max(timeout, context.options.max_session_timeout);
      context.logger().warning(
          "no ephemeral node can be created, and so no lock taken, for {} ms: the sessions from "
          "before the restore or recovery must expire first",
          timeout.count());
    }
    grant(id, timeout);
  }
  if (context.state->applied() == Zxid{}) {
    // A new cluster has no older release to roll back to.
    raise_feature_level(zab.local().joint_config().front().voters, {});
  }
  applied();
  if (auto ensemble = context.membership.list_to_store(*context.state)) {
    sequencer_.set_ensemble(*std::move(ensemble));
    propose();
  }
}

void Leader::applied() {
  sequencer_.forget_applied();
  // Only a later log entry shows that an entry was committed. Without one, members that restart
  // after a change of voters would wait for a quorum of the old voters too.
  const zab::History& history = zab_.local().history();
  if (context_.options.policy.reconfig &&
      history.recorded_commit() < history.joint_config().front().zxid &&
      sequencer_.batch_bytes() == 0) {
    sequencer_.add_empty_transaction();
  }
}

// If this process was frozen during a turn, a renewal may have been sent after that turn began. The
// client counts its timeout from the sending, so the lease starts again in the next turn.
void Leader::begin_turn() {
  sequencer_.set_time(context_.wall_time);
  for (const SessionId session : just_renewed_) {
    Lease& lease = leases_.at(session);
    lease.deadline = context_.now + lease.timeout;
  }
  just_renewed_.clear();
}

void Leader::handle_requests(BytesView requests) {
  const Overloaded handle{
      [this](const tree::WriteRequest& write) { submit(write); },
      [this](const tree::SessionRequest& session) { submit(session); },
      [this](const SessionRenewal& renewal) { renew(renewal.sessions); },
      [this](const ExpiryRequest& expiry) { sequencer_.expire(expiry.session); },
      [this](const TransferLeadershipRequest& transfer) {
        transfer_leadership(transfer.transferee);
      },
      [this](const protocol::ReconfigRequest& reconfig) { sequencer_.reconfigure(reconfig); },
      [this](FeatureLevelRequest) {
        raise_feature_level(zab_.local().joint_config().back().voters,
                            context_.membership.in_force(*context_.state));
      },
  };
  for (Reader reader(requests); !reader.at_end();) {
    const auto request = reader.read<ForwardedRequest>();
    if (!reader.ok()) {
      context_.logger().error("dropped a malformed request that a peer forwarded");
      return;
    }
    std::visit(handle, request);
    propose_if_full();
  }
}

void Leader::submit(const tree::WriteRequest& request) {
  if (request.opcode == protocol::Opcode::close_session) {
    release_held_writes(request.session);
  } else if (held_writes_.contains(request.session) ||
             sequencer_.must_wait_for_lost_sessions(request)) {
    Writer(held_writes_[request.session]).write(request);
    return;
  }
  sequencer_.submit(request);
}

void Leader::release_held_writes(SessionId session) {
  const auto held = held_writes_.extract(session);
  for (Reader reader(held ? BytesView{held.mapped()} : BytesView{}); !reader.at_end();) {
    sequencer_.submit(reader.read<tree::WriteRequest>());
    propose_if_full();
  }
}

void Leader::submit(const tree::SessionRequest& request) {
  if (const auto timeout = sequencer_.submit(request)) {
    held_writes_.erase(request.open.session);  // The connection that sent them is now fenced.
    grant(request.open.session, *timeout);
  }
}

void Leader::renew(const std::vector<SessionId>& sessions) {
  for (const SessionId session : sessions) {
    if (const auto lease = leases_.find(session); lease != leases_.end()) {
      lease->second.deadline = context_.now + lease->second.timeout;
      just_renewed_.push_back(session);
    }
  }
}

void Leader::transfer_leadership(ServerId transferee) {
  if (zab_.local().joint_config().has_voter(transferee)) {
    zab_.transfer_leadership(transferee, context_.now + context_.options.election_timeout);
  }
}

void Leader::raise_feature_level(const std::vector<ServerId>& voters,
                                 const protocol::Ensemble& ensemble) {
  const std::vector<PeerReport> peers = links_.report();
  const auto is_connected = [&](ServerId id) {
    const auto peer = std::ranges::find(peers, id, &PeerReport::id);
    return id == context_.options.id || (peer != peers.end() && peer->connected);
  };
  const auto is_older = [](const PeerReport& peer) {
    return peer.connected && peer.newest_feature_level < kNewestFeatureLevel;
  };
  if (sequencer_.feature_level() < kNewestFeatureLevel &&
      std::ranges::all_of(voters, is_connected) &&
      std::ranges::all_of(ensemble.members, is_connected, &protocol::Member::id) &&
      std::ranges::none_of(peers, is_older)) {
    context_.logger().info("raising the feature level to {}", kNewestFeatureLevel);
    propose();
    sequencer_.raise_feature_level();
    propose();
  }
}

void Leader::grant(SessionId session, Milliseconds timeout) {
  timeout = std::max(timeout, Milliseconds{1});  // No lease ends in the turn that renews it.
  const Lease lease{timeout, context_.now + timeout};
  if (leases_.insert_or_assign(session, lease).second) {
    expiry_queue_.emplace(lease.deadline, session);
  }
  just_renewed_.push_back(session);
}

void Leader::expire_and_reap() {
  expire_sessions();
  while (!held_writes_.empty() && !sequencer_.is_live(tree::kLostSessions)) {
    release_held_writes(held_writes_.begin()->first);
  }
  reap_nodes();
}

void Leader::expire_sessions() {
  for (int left = kMaxRemovalsPerTurn;
       left > 0 && !expiry_queue_.empty() && expiry_queue_.top().first <= context_.now; --left) {
    const SessionId session = expiry_queue_.top().second;
    expiry_queue_.pop();
    const Lease lease = leases_.at(session);
    if (lease.deadline > context_.now) {
      expiry_queue_.emplace(lease.deadline, session);
      continue;
    }
    leases_.erase(session);
    held_writes_.erase(session);
    if (sequencer_.is_live(session)) {
      context_.logger().info("expiring session {:#x}: its client has been silent for {} ms",
                             raw(session), lease.timeout.count());
      ++context_.metrics.expired_sessions;
      sequencer_.expire(session);
      propose_if_full();
    }
  }
}

void Leader::reap_nodes() {
  if (reapable_.empty() && context_.now >= next_reaping_) {
    reapable_ = context_.state->tree().reapable_nodes(context_.wall_time);
    next_reaping_ = context_.now + context_.options.reap_interval;
  }
  for (int left = kMaxRemovalsPerTurn; left > 0 && !reapable_.empty();
       --left, reapable_.pop_back()) {
    sequencer_.reap(reapable_.back());
    propose_if_full();
  }
}

void Leader::propose_if_full() {
  if (sequencer_.batch_bytes() >= context_.options.batch_bytes ||
      sequencer_.batch_sets_ensemble()) {
    propose();
  }
}

void Leader::propose() {
  const std::size_t size = sequencer_.batch_bytes();
  if (size == 0) {
    return;
  }
  sizes_ = {size, sizes_.min == 0 ? size : std::min(sizes_.min, size), std::max(sizes_.max, size)};
  sequencer_.take_batch([this](const tree::Batch& batch) {
    zab_.propose(batch.transactions, batch.count, batch.new_voters);
  });
}

Instant Leader::next_deadline() const {
  if (!reapable_.empty() || sequencer_.batch_bytes() > 0 ||
      (!held_writes_.empty() && !sequencer_.is_live(tree::kLostSessions))) {
    return context_.now;
  }
  return std::min({next_reaping_, expiry_queue_.empty() ? kNever : expiry_queue_.top().first,
                   just_renewed_.empty() ? kNever : context_.now + kLeaseRestartDelay});
}

}  // namespace covey::server
