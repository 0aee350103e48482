#include "core/server/parts.hpp"

#include <algorithm>

namespace covey::server {
namespace {

zab::Config zab_config(const Options& options, Instant now) {
  return {
      options.id, options.disk_stall_limit, options.history_bytes, options.last_counter_of_epoch,
      options.policy.reconfig && !options.is_standalone() ? now + options.election_timeout : now};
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
    : context_{std::move(options), std::move(environment), std::move(recovered.state), now},
      journal_(context_, recovered.history.last(),
               [this](std::size_t count) { node_.stored(count); }),
      snapshotter_(context_, recovered.bytes, [this](Zxid zxid) { node_.purged_through(zxid); }),
      node_(zab::Member(zab_config(context_.options, now), *this, recovered.epochs,
                        std::move(recovered.history), context_.environment.entropy,
                        context_.logger())),
      links_(context_, sockets_, node_, audit_, [this](BytesView requests) { forward(requests); }),
      uplink_(
          context_, [this](BytesView requests) { forward(requests); },
          [this](std::uint64_t number) { node_.confirm(number); }),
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

  if (node_.is_withdrawn()) {
    rebuild_when_idle();
  } else if (audit_.is_in_doubt()) {
    snapshotter_.abandon_own();
  } else {
    snapshotter_.end_turn();
  }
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
  read([&disk = context_.environment.log_disk, from, through,
        bytes] { return storage::read_log(disk, from, through, bytes); },
       [this, id, from](const storage::LogExtract& extract) {
         if (extract.entries.empty() && from.after >= node_.member().history().base()) {
           repair("a segment of the log is missing");
         }
         node_.log_read(id, extract);
       });
}

void Replica::Parts::read_snapshot(zab::ReadId id, const storage::SnapshotCursor& from) {
  read(
      [&disk = context_.environment.data_disk, from] { return storage::read_snapshot(disk, from); },
      [this, id, from](const std::optional<storage::SnapshotPart>& part) {
        if (from.zxid == Zxid{} && (!part || part->next.zxid < node_.member().history().base())) {
          repair("the newest snapshot is missing");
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

std::optional<zab::Roll> Replica::Parts::install(const zab::SnapshotPart& part, bool first) {
  if (!snapshotter_.install(part, first)) {
    return std::nullopt;
  }
  audit_.restart();
  clients_.close_sessions();  // There is no history to tell which of their writes committed.
  return roll_of(*context_.state, context_.options);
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
void Replica::Parts::read(Read from_disk, Use use) {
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
  const auto done = [this, result, use] {
    --reads_;
    if (!result->damage.empty()) {
      repair(result->damage);
    }
    use(result->value);
  };
  ++reads_;
  context_.effects.disk_jobs.push_back({DiskLane::bulk, work, done});
}

void Replica::Parts::repair(std::string_view damage) {
  if (snapshotter_.repair()) {
    ++context_.metrics.damaged_files;
    context_.logger().error("{}. A new snapshot will take its place", damage);
  }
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
      leadership_ = std::make_unique<Leadership>(context_, node_, stint_->epoch);
    }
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
        "a majority holds other data than this server. Its files are set aside; it will be rebuilt "
        "from the leader");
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
