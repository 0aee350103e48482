#include "tests/sim/world/invariant_checker.hpp"

#include <algorithm>
#include <iterator>

#include "core/base/hash.hpp"
#include "core/tree/state.hpp"

namespace covey::sim {
namespace {

// The replicas keep digests of their trees anyway, so those are compared at every zxid. Hashing the
// sessions or the whole state is costly, so those are only sampled.
constexpr std::uint64_t kZxidsPerSessionTable = 8;
constexpr std::uint64_t kZxidsPerWholeState = 128;

std::uint64_t hash_of_sessions(const tree::State& state) {
  std::uint64_t sum = 0;
  Bytes encoded;
  state.sessions().for_each([&](SessionId id, const tree::Session& session) {
    encoded.clear();
    Writer writer(encoded);
    writer.write(id, session.info);
    for (const tree::OutcomeCache::CachedOutcome& outcome : session.outcomes.entries()) {
      writer.write(outcome);
    }
    sum += hash_bytes(encoded);
  });
  return sum;
}

bool has_ownerless_ephemerals(const tree::State& state) {
  std::size_t owned = 0;
  state.sessions().for_each(
      [&](SessionId id, const tree::Session&) { owned += state.tree().ephemerals_of(id).size(); });
  return owned != state.tree().ephemeral_count();
}

}  // namespace

void InvariantChecker::inspect(const ServerProcess& server) {
  const server::Report& report = server.report();
  LastSeen& seen = seen_[server.id()];
  if (seen.ignored) {
    return;
  }
  const bool restarted = seen.incarnation != server.starts();

  any_has_diverged_ = any_has_diverged_ || server.has_corrupt_tree();
  timeline_->expect(any_has_diverged_ || server.replica().metrics().digest_mismatches == 0,
                    "{} reported a digest mismatch, though no tree was corrupted", server.name());
  if (report.rebuilding && !seen.rebuilding && seen.has_served) {
    ++rebuilds_;
    timeline_->expect(server.needs_repair(), "{} rebuilds itself, though no fault damaged its data",
                      server.name());
  }
  timeline_->expect(restarted || server.needs_repair() || report.applied >= seen.applied,
                    "{} went back from zxid {:#x} to {:#x}", server.name(), raw(seen.applied),
                    raw(report.applied));
  if (server.leading()) {
    check_leader(server);
  }
  if (report.applied != seen.applied) {
    Zxid& highest = applied_anywhere_[epoch_of(report.applied)];
    highest = std::max(highest, report.applied);
    if (const auto next = epoch_leaders_.upper_bound(epoch_of(highest));
        next != epoch_leaders_.end()) {
      check_leader_completeness(highest, next->first);
    }
    if (clients_ != nullptr) {
      check_sessions(server);
    }
  }
  if (server.serving() && report.mode != server::Mode::read_only) {
    if (commits_.empty() || commits_.back().zxid < report.applied) {
      commits_.push_back({report.applied, timeline_->now()});
    }
    check_staleness(server, report.applied, timeline_->now());
  }
  if (report.applied != Zxid{} && !server.has_corrupt_tree()) {
    check_state(server, seen);
  }
  seen = {.incarnation = server.starts(),
          .mode = report.mode,
          .applied = report.applied,
          .rebuilding = report.rebuilding,
          .has_served = seen.has_served || (server.serving() && !report.rebuilding),
          .sessions = report.sessions};
}

void InvariantChecker::check_staleness(const ServerProcess& server, Zxid state,
                                       Duration served_at) const {
  if (commits_.empty() || state >= commits_.back().zxid) {
    return;
  }
  const Commit& missed = *std::ranges::upper_bound(commits_, state, {}, &Commit::zxid);
  const Duration age = server.on_own_clock(served_at - missed.time);
  timeline_->expect(age <= server.options().max_staleness,
                    "{} serves zxid {:#x}, though {:#x} was committed {} ms earlier", server.name(),
                    raw(state), raw(missed.zxid), age.count() / 1000);
}

std::uint64_t InvariantChecker::leader_changes() const {
  return epoch_leaders_.empty() ? 0 : epoch_leaders_.size() - 1;
}

bool InvariantChecker::has_served(ServerId server) const {
  return seen_.contains(server) && seen_.at(server).has_served;
}

void InvariantChecker::check_leader(const ServerProcess& server) {
  const server::Report& report = server.report();
  const auto [entry, is_new] = epoch_leaders_.try_emplace(
      report.epoch, EpochLeader{server.id(), server.starts(), report.applied});
  const EpochLeader& epoch_leader = entry->second;
  if (const auto later = applied_anywhere_.lower_bound(report.epoch);
      is_new && later != applied_anywhere_.begin()) {
    check_leader_completeness(std::prev(later)->second, report.epoch);
  }
  timeline_->expect(
      epoch_leader.leader == server.id() && epoch_leader.incarnation == server.starts(),
      "{} leads epoch {}, which server{} has led before", server.name(), raw(report.epoch),
      raw(epoch_leader.leader));
  timeline_->expect(!report.rebuilding, "{} leads while it is rebuilding", server.name());
}

// Whatever a server applies is committed, whether or not a client ever hears of it.
void InvariantChecker::check_leader_completeness(Zxid applied, Epoch epoch) const {
  const EpochLeader& epoch_leader = epoch_leaders_.at(epoch);
  timeline_->expect(applied <= epoch_leader.applied_at_start,
                    "zxid {:#x} was applied, but server{} began epoch {} from {:#x}", raw(applied),
                    raw(epoch_leader.leader), raw(epoch), raw(epoch_leader.applied_at_start));
}

void InvariantChecker::check_sessions(const ServerProcess& server) {
  const Zxid applied = server.report().applied;
  for (const ClientProcess& client : *clients_) {
    const SessionId session = client.trusted_session();
    if (server.replica().has_session(session)) {
      sessions_alive_at_.try_emplace(session, applied);
    } else if (const auto alive = sessions_alive_at_.find(session);
               alive != sessions_alive_at_.end()) {
      timeline_->expect(applied < alive->second,
                        "{} ended a session that {} was promised is still alive", server.name(),
                        client.name());
    }
  }
}

void InvariantChecker::check_state(const ServerProcess& server, const LastSeen& seen) {
  const server::Report& report = server.report();
  const bool is_fresh =
      seen.incarnation != server.starts() || (report.mode != seen.mode && server.serving());
  if (report.applied == seen.applied && !is_fresh) {
    return;
  }
  const tree::State& state = server.replica().state();
  compare(server, digests_, report.digest, "digest");
  if (is_fresh || raw(report.applied) % kZxidsPerSessionTable == 0) {
    compare(server, session_tables_, hash_of_sessions(state), "sessions");
  }
  const bool is_sampled = is_fresh || raw(report.applied) % kZxidsPerWholeState == 0;
  if (is_sampled) {
    compare(server, whole_states_, server.replica().fingerprint(), "state");
  }
  timeline_->expect(
      (!is_sampled && report.sessions >= seen.sessions) || !has_ownerless_ephemerals(state),
      "{} has an ephemeral node without a session", server.name());
}

void InvariantChecker::compare(const ServerProcess& server, Fingerprints& known,
                               std::uint64_t value, std::string_view what) {
  const Zxid applied = server.report().applied;
  const Fingerprint& first =
      known.try_emplace(applied, Fingerprint{value, server.id()}).first->second;
  timeline_->expect(value == first.value, "{} differs from server{} in its {} at zxid {:#x}",
                    server.name(), raw(first.first_server), what, raw(applied));
}

}  // namespace covey::sim
