#include "core/server/replica.hpp"

#include <deque>
#include <optional>
#include <utility>

#include "core/server/clients.hpp"
#include "core/server/journal.hpp"
#include "core/server/leadership.hpp"
#include "core/server/peer_links.hpp"
#include "core/server/recovery.hpp"
#include "core/server/snapshotter.hpp"
#include "core/tree/image.hpp"
#include "core/tree/reconfig.hpp"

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
  effects.synced.clear();
  effects.next_turn = kNever;
}

}  // namespace

// Connects the parts to each other, and runs them in the right order at the end of a turn.
class Replica::Parts final : private zab::Host {
 public:
  Parts(Options options, Environment environment, Recovered recovered, Instant now)
      : context_{std::move(options), std::move(environment), std::move(recovered.state), now},
        journal_(context_, recovered.history.last(),
                 [this](std::size_t count) { node_.stored(count); }),
        snapshotter_(context_, recovered.bytes, [this](Zxid zxid) { node_.purged_through(zxid); }),
        node_(zab::Member(zab_config(context_.options, now), *this, recovered.epochs,
                          std::move(recovered.history), context_.environment.entropy,
                          context_.logger())),
        links_(context_, sockets_, node_, [this](BytesView requests) { forward(requests); }),
        uplink_(
            context_, [this](BytesView requests) { forward(requests); },
            [this](std::uint64_t number) { node_.confirm(number); }),
        expected_by_(now) {}

  // A process that was frozen has heard nothing, through no fault of its peers and clients.
  // So whenever a turn comes much later than it was due, the lost time is not counted.
  void begin_turn(Instant now, WallTime wall_time) {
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

  Effects& end_turn() {
    links_.close_silent_links();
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

    links_.dial_and_beat();
    journal_.end_turn();
    snapshotter_.end_turn();
    clients_.end_turn(/*has_data=*/node_.member().profile().epochs.current != Epoch{});
    sockets_.end_turn();
    return scheduled();
  }

  [[nodiscard]] Report report() const {
    const tree::State& state = *context_.state;
    const zab::Member& member = node_.member();
    const zab::LearnerCounts learners = node_.learners();
    Report report{
        .mode = mode(),
        .leader = stint_ ? stint_->leader : kNoServer,
        .epoch = stint_ ? stint_->epoch : Epoch{},
        .applied = state.applied(),
        .rebuilding = member.is_rebuilding(),
        .nodes = state.tree().size(),
        .ephemerals = state.tree().ephemeral_count(),
        .data_bytes = state.tree().data_bytes(),
        .sessions = state.sessions().size(),
        .syncs = {member.syncs().diff, member.syncs().trunc, member.syncs().snap},
        .learners = learners.all,
        .synced_followers = learners.synced_voters,
        .synced_observers = learners.synced_observers,
        .proposals = leadership_ ? leadership_->proposal_sizes() : ProposalSizes{},
    };
    clients_.report(report);
    return report;
  }

 private:
  friend class Replica;

  void send(ServerId peer, const zab::Message& message) override { links_.send(peer, message); }
  void hang_up(ServerId peer) override { links_.hang_up(peer); }
  void store(zab::Store store) override { journal_.add(std::move(store)); }

  void read_log(zab::ReadId id, const storage::LogCursor& from, Zxid through) override {
    // More than a batch at a time, or a follower might never catch up with a busy leader.
    const std::size_t bytes = 4 * std::max(context_.options.batch_bytes, kKiB);
    read([&disk = context_.environment.log_disk, from, through,
          bytes] { return storage::read_log(disk, from, through, bytes); },
         [this, id](const storage::LogExtract& extract) { node_.log_read(id, extract); });
  }

  void read_snapshot(zab::ReadId id, const storage::SnapshotCursor& from) override {
    read([&disk = context_.environment.data_disk,
          from] { return storage::read_snapshot(disk, from); },
         [this, id](const auto& part) { node_.snapshot_read(id, part); });
  }

  void deliver(const zab::Entry& entry) override {
    clients_.apply(entry);
    snapshotter_.applied(entry.encoded().size());
    if (leadership_) {
      leadership_->applied();
    }
  }

  std::optional<zab::Roll> install(const zab::SnapshotPart& part, bool first) override {
    if (!snapshotter_.install(part, first)) {
      return std::nullopt;
    }
    clients_.close_sessions();  // There is no history to tell which of their writes committed.
    return roll_of(*context_.state, context_.options);
  }

  void confirmed(std::uint64_t number) override {
    uplink_.set_confirmed(number);
    for (; !syncs_.empty() && syncs_.front().first <= number; syncs_.pop_front()) {
      context_.effects.synced.push_back(syncs_.front().second);
    }
  }

  template <typename Read, typename Use>
  void read(Read from_disk, Use use) {
    const auto result = std::make_shared<decltype(from_disk())>();
    context_.effects.disk_jobs.push_back(
        {DiskLane::bulk, [=] { *result = from_disk(); }, [=] { use(*result); }});
  }

  void forward(BytesView requests) {
    if (leadership_) {
      leadership_->decide(requests);
    } else {
      node_.forward(requests);
    }
  }

  void follow_stint() {
    if (node_.stint() == stint_) {
      return;
    }
    if (stint_) {
      leadership_.reset();
      clients_.suspend_service();
    }
    stint_ = node_.stint();
    if (stint_) {
      if (stint_->leader == context_.options.id) {
        leadership_ = std::make_unique<Leadership>(context_, node_, stint_->epoch);
      }
      snapshotter_.abandon_install();
      uplink_.restart();
      clients_.resume_service();
    }
  }

  Effects& scheduled() {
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

  [[nodiscard]] Mode mode() const {
    const Options& options = context_.options;
    if (!stint_) {
      return clients_.is_read_only() ? Mode::read_only : Mode::not_serving;
    }
    if (leadership_) {
      return options.is_standalone() ? Mode::standalone : Mode::leader;
    }
    return node_.member().rolls().has_voter(options.id) ? Mode::follower : Mode::observer;
  }

  Context context_;
  Sockets sockets_{context_};
  Journal journal_;
  Snapshotter snapshotter_;
  zab::Node node_;
  PeerLinks links_;
  Uplink uplink_;
  Clients clients_{context_, sockets_, uplink_};
  std::optional<zab::Stint> stint_;
  std::unique_ptr<Leadership> leadership_;
  std::deque<std::pair<std::uint64_t, std::uint64_t>> syncs_;  // A confirmation and its token.
  Instant expected_by_;
  Duration frozen_{};
};

Replica::Replica(Options options, Environment environment, Instant now) {
  Recovered recovered = recover(options, environment);
  parts_ = std::make_unique<Parts>(std::move(options), std::move(environment), std::move(recovered),
                                   now);
}

Replica::~Replica() = default;

void Replica::begin_turn(Instant now, WallTime wall_time) {
  parts_->begin_turn(now, wall_time);
}

Effects& Replica::end_turn() {
  return parts_->end_turn();
}

ConnectionId Replica::accept_client(Origin origin) {
  return parts_->clients_.accept(std::move(origin));
}

ConnectionId Replica::accept_peer() {
  return parts_->links_.accept();
}

void Replica::connected(ConnectionId dialled) {
  if (parts_->links_.has(dialled)) {
    parts_->links_.connected(dialled);
  }
}

void Replica::receive(ConnectionId connection, BytesView bytes) {
  if (parts_->links_.has(connection)) {
    parts_->links_.receive(connection, bytes);
  } else {
    parts_->clients_.receive(connection, bytes);
  }
}

void Replica::input_ended(ConnectionId connection) {
  parts_->links_.close(connection);
  parts_->clients_.input_ended(connection);
}

void Replica::disconnected(ConnectionId connection) {
  parts_->links_.close(connection);
  parts_->clients_.close(connection);
  parts_->sockets_.close(connection);
}

bool Replica::wants_input(ConnectionId connection) const {
  return parts_->links_.has(connection) || parts_->clients_.wants_input(connection);
}

BytesView Replica::output(ConnectionId connection) const {
  return parts_->sockets_.unsent(connection);
}

bool Replica::sent(ConnectionId connection, std::size_t bytes) {
  return parts_->sockets_.sent(connection, bytes) || parts_->clients_.sent(connection);
}

bool Replica::answer(ConnectionId connection, BytesView text) {
  parts_->clients_.answer(connection, text);
  return true;
}

void Replica::sync(std::uint64_t token) {
  parts_->syncs_.emplace_back(parts_->uplink_.ask_confirmation(), token);
}

void Replica::expire(SessionId session) {
  parts_->uplink_.submit(ExpiryRequest{session});
}

Report Replica::report() const {
  return parts_->report();
}

wire::Ensemble Replica::ensemble() const {
  const Context& context = parts_->context_;
  wire::Ensemble stored = tree::ensemble_in(context.state->tree());
  return context.options.policy.reconfig && !stored.members.empty() ? stored
                                                                    : context.options.ensemble;
}

std::vector<ConnectionReport> Replica::connections() const {
  return parts_->clients_.connections();
}

std::vector<WatchReport> Replica::watches() const {
  return parts_->clients_.watches();
}

std::vector<SessionReport> Replica::sessions() const {
  const tree::State& state = *parts_->context_.state;
  std::vector<SessionReport> sessions;
  for (const auto& [id, session] : state.sessions()) {
    sessions.push_back(
        {id, Milliseconds{session.terms.timeout_ms}, state.tree().ephemerals_of(id)});
  }
  return sessions;
}

void Replica::reset_server_traffic() {
  parts_->clients_.reset_server_traffic();
}

void Replica::reset_connection_traffic() {
  parts_->clients_.reset_connection_traffic();
}

bool Replica::has_session(SessionId session) const {
  return parts_->context_.state->sessions().contains(session);
}

SessionId Replica::session_of(ConnectionId connection) const {
  return parts_->clients_.session_of(connection);
}

ServerId Replica::peer_of(ConnectionId connection) const {
  return parts_->links_.peer_of(connection);
}

std::uint64_t Replica::fingerprint() const {
  return tree::fingerprint(*parts_->context_.state);
}

}  // namespace covey::server
