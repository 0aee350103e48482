#include "core/server/parts.hpp"

#include <algorithm>

namespace covey::server {
namespace {

Instant earliest_founding(const Options& options, const storage::Epochs& epochs, Instant now) {
  if (!options.may_bootstrap && epochs.seed == 0) {
    return kNever;
  }
  return options.policy.reconfig && !options.is_standalone() ? now + options.election_timeout : now;
}

void clear(Effects& effects) {
  effects.writable.clear();
  effects.readable.clear();
  effects.closed.clear();
  effects.dials.clear();
  effects.disk_jobs.clear();
  effects.words.clear();
  effects.orders.clear();
  effects.synced.clear();
  effects.snapshots.clear();
  effects.next_turn = kNever;
}

}  // namespace

Replica::Parts::Parts(Options options, Environment environment, Recovered recovered, Instant now)
    : context_{.options = std::move(options),
               .environment = std::move(environment),
               .state = std::move(recovered.replayed.state),
               .now = now,
               .cluster = recovered.epochs.cluster},
      journal_(context_, recovered, [this](std::size_t count) { node_.stored(count); }),
      node_(zab::Member({context_.options.id, context_.options.disk_stall_limit,
                         context_.options.history_bytes, context_.options.last_counter_of_epoch,
                         earliest_founding(context_.options, recovered.epochs, now),
                         /*starts_condemned=*/!journal_.end()},
                        *this, recovered.epochs, std::move(recovered.replayed.history),
                        context_.environment.entropy, context_.logger())),
      snapshotter_(context_, recovered.replayed.bytes, node_),
      watermarks_(context_, journal_, node_.member().durable_commit(), std::move(recovered.peers)),
      maintenance_(context_, journal_, node_, snapshotter_, watermarks_),
      history_check_(
          context_, node_, watermarks_,
          [this] { reason_to_rebuild_ = "it was started from an old copy of its disk"; }),
      links_(context_, sockets_, node_, audit_, history_check_,
             [this](BytesView requests) { forward(requests); }),
      uplink_(
          context_, [this](BytesView requests) { forward(requests); },
          [this](std::uint64_t number) { node_.confirm(number); }),
      reason_to_rebuild_(journal_.end() ? "it has lost its data"
                                        : "its files are damaged, as its log explains"),
      leaderless_since_(now),
      expected_by_(now) {}

// A process that was frozen has heard nothing, through no fault of its peers and clients.
// So whenever a turn comes much later than it was due, the lost time is not counted.
void Replica::Parts::begin_turn(Instant now, WallTime wall_time) {
  if (const Duration patience = context_.options.election_timeout / 5;
      now - patience > expected_by_) {
    frozen_ += now - patience - expected_by_;
  }
  context_.now = now - frozen_;
  context_.wall_time = wall_time;
  clear(context_.effects);
  node_.set_time(context_.now);
  clients_.begin_turn();
  if (leadership_) {
    leadership_->begin_turn();
  }
}

Effects& Replica::Parts::end_turn() {
  links_.close_silent_links();
  withdraw_if_outvoted();
  if (stint_) {
    own_address_.advance();
  }
  if (leadership_ && leadership_->next_deadline() <= context_.now) {
    uplink_.hurry_renewals();  // No session expires whose client this server has just heard.
    uplink_.flush();
    leadership_->keep_house();
  }
  do {  // Replies make room for more requests, which should not have to wait for another turn.
    uplink_.flush();
    if (leadership_) {
      leadership_->propose();
    }
    node_.advance();
    follow_stint();
    clients_.advance();
  } while (uplink_.has_urgent());

  if (node_.needs_rebuild()) {
    rebuild_when_idle();
  } else if (audit_.is_in_doubt()) {
    snapshotter_.abandon_own();
  } else {
    snapshotter_.end_turn();
  }
  maintenance_.end_turn();
  history_check_.end_turn();
  links_.dial_and_beat();
  journal_.end_turn();
  clients_.end_turn(/*has_data=*/!node_.is_withdrawn() &&
                    node_.member().profile().epochs.current != Epoch{});
  sockets_.end_turn();
  return scheduled();
}

Report Replica::Parts::report() const {
  const tree::State& state = *context_.state;
  const zab::Member& member = node_.member();
  Report report{
      .mode = mode(),
      .leader = stint_ ? stint_->leader : kNoServer,
      .epoch = stint_ ? stint_->epoch : Epoch{},
      .cluster = member.profile().epochs.cluster,
      .applied = state.applied(),
      .digest = state.digest(),
      .rebuilding = member.is_rebuilding(),
      .feature_level = state.cluster().feature_level,
      .awaits_lost_sessions = state.sessions().contains(tree::kLostSessions),
      .nodes = state.tree().size(),
      .ephemerals = state.tree().ephemeral_count(),
      .data_bytes = state.tree().data_bytes(),
      .sessions = state.sessions().size(),
      .syncs = {member.syncs().diff, member.syncs().trunc, member.syncs().snap},
      .proposals = leadership_ ? leadership_->proposal_sizes() : ProposalSizes{},
  };
  for (const zab::LearnerState& learner : node_.learners()) {
    ++report.learners;
    (learner.votes ? report.synced_followers : report.synced_observers) += learner.synced ? 1 : 0;
  }
  clients_.report(report);
  return report;
}

void Replica::Parts::read_log(zab::ReadId id, const storage::LogCursor& from, Zxid through) {
  // More than a batch at a time, or a follower might never catch up with a busy leader.
  const std::size_t bytes = 4 * std::max(context_.options.batch_bytes, kKiB);
  read(
      storage::FileKind::segment,
      [&disk = context_.environment.log_disk, from, through, bytes] {
        return storage::read_log(disk, from, through, bytes);
      },
      [this, id, from](const storage::LogExtract& extract) {
        if (extract.entries.empty() && from.after >= node_.member().history().base()) {
          maintenance_.repair({storage::FileKind::segment, "", "a segment of the log is missing"});
        }
        node_.log_read(id, extract);
      });
}

void Replica::Parts::read_snapshot(zab::ReadId id, const storage::SnapshotCursor& from) {
  read(
      storage::FileKind::snapshot,
      [&disk = context_.environment.data_disk, from] { return storage::read_snapshot(disk, from); },
      [this, id, from](const std::optional<storage::SnapshotPart>& part) {
        if (part && !from.file) {
          maintenance_.close_later(part->next.file);
        }
        if (from.zxid == Zxid{} && (!part || part->next.zxid < node_.member().history().base())) {
          maintenance_.repair({storage::FileKind::snapshot, "", "the newest snapshot is missing"});
          node_.snapshot_read(id, std::nullopt);
        } else {
          node_.snapshot_read(id, part);
        }
      });
}

void Replica::Parts::deliver(const zab::Entry& entry) {
  clients_.apply(entry);
  audit_.applied(entry.previous());
  // A member that was sent a snapshot of a doubtful state would echo it, instead of judging it.
  snapshotter_.applied(entry.encoded().size(), /*may_begin=*/!audit_.is_in_doubt());
  if (leadership_) {
    leadership_->applied();
  }
}

std::optional<zab::History> Replica::Parts::install(const zab::SnapshotPart& part, bool first) {
  if (!snapshotter_.install(part, first)) {
    return std::nullopt;
  }
  audit_.restart();
  clients_.close_sessions();  // There is no history to tell which of their writes committed.
  return history_of(*context_.state, context_.options);
}

void Replica::Parts::snapshot_rejected(Zxid zxid) {
  if (zxid >= node_.member().history().base()) {
    maintenance_.repair({storage::FileKind::snapshot, storage::snapshot_name(zxid),
                         text("a follower found the snapshot of zxid {:#x} wrong", raw(zxid))});
  }
}

void Replica::Parts::confirmed(std::uint64_t number) {
  uplink_.set_confirmed(number);
  for (; !syncs_.empty() && syncs_.front().first <= number; syncs_.pop_front()) {
    context_.effects.synced.push_back(syncs_.front().second);
  }
}

// The tree in memory is still sound when a file is not. The follower is turned away, and gets a new
// snapshot of it when it comes back.
template <typename Read, typename Use>
void Replica::Parts::read(storage::FileKind kind, const Read& from_disk, const Use& use) {
  struct Result {
    decltype(from_disk()) value;
    std::string damage;
  };
  const auto result = std::make_shared<Result>();
  const auto work = [result, from_disk] {
    try {
      result->value = from_disk();
    } catch (const storage::Damage& damage) {
      result->damage = damage.what();
    }
  };
  const auto done = [this, kind, result, use] {
    --reads_;
    if (!result->damage.empty()) {
      maintenance_.repair({kind, "", result->damage});
    }
    use(result->value);
  };
  ++reads_;
  context_.effects.disk_jobs.push_back({DiskLane::bulk, work, done});
}

void Replica::Parts::forward(BytesView requests) {
  if (leadership_) {
    leadership_->decide(requests);
  } else {
    node_.forward(requests);
  }
}

void Replica::Parts::follow_stint() {
  if (node_.stint() == stint_) {
    return;
  }
  if (stint_) {
    leadership_.reset();
    leaderless_since_ = context_.now;
    clients_.suspend_service();
  }
  stint_ = node_.stint();
  snapshotter_.set_current(stint_.has_value());
  if (stint_) {
    if (stint_->leader == context_.options.id) {
      leadership_ = std::make_unique<Leadership>(context_, node_, links_, stint_->epoch);
    }
    context_.cluster = node_.member().profile().epochs.cluster;
    context_.metrics.election.add(context_.now - leaderless_since_);
    snapshotter_.abandon_install();
    uplink_.restart();
    clients_.resume_service();
  }
}

void Replica::Parts::withdraw_if_outvoted() {
  if (audit_.is_outvoted() && !node_.is_withdrawn()) {
    ++context_.metrics.rebuilds;
    context_.logger().error(
        "a majority holds other data than this server. It has no vote until a leader has filled it "
        "again");
    reason_to_rebuild_ = "a majority held other data";
    node_.withdraw();
    clients_.close_sessions();
  }
}

// A job on the bulk lane could otherwise publish a snapshot of the old state afterwards.
void Replica::Parts::rebuild_when_idle() {
  snapshotter_.abandon_own();
  if (reads_ > 0 || !snapshotter_.is_idle()) {
    return;
  }
  clients_.close_sessions();
  snapshotter_.replace_state(tree::State::initial(), {});
  audit_.restart();
  node_.rebuild(roll_of(*context_.state, context_.options));
}

Effects& Replica::Parts::scheduled() {
  if (audit_.is_outvoted() && !node_.is_withdrawn()) {
    context_.wake_by(context_.now);
  }
  context_.wake_by(node_.next_deadline());
  context_.wake_by(uplink_.next_deadline());
  if (leadership_) {
    context_.wake_by(leadership_->next_deadline());
  }
  Instant& next_turn = context_.effects.next_turn;
  if (next_turn != kNever) {
    next_turn = std::max(next_turn, context_.now) + frozen_;
  }
  expected_by_ = next_turn;
  return context_.effects;
}

Mode Replica::Parts::mode() const {
  const Options& options = context_.options;
  if (!stint_) {
    return clients_.is_read_only() ? Mode::read_only : Mode::not_serving;
  }
  if (leadership_) {
    return options.is_standalone() ? Mode::standalone : Mode::leader;
  }
  return node_.member().rolls().has_voter(options.id) ? Mode::follower : Mode::observer;
}

}  // namespace covey::server
