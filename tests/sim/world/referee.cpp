#include "tests/sim/world/referee.hpp"

#include <algorithm>
#include <iterator>

#include "core/base/hash.hpp"
#include "core/tree/state.hpp"

namespace covey::sim {
namespace {

// The replicas' own digests of the tree are free, and are compared at every zxid. These are not.
constexpr std::uint64_t kZxidsPerSessionTable = 8;
constexpr std::uint64_t kZxidsPerWholeState = 128;

std::uint64_t hash_of_sessions(const tree::State& state) {
  std::uint64_t sum = 0;
  Bytes encoded;
  for (const auto& [id, session] : state.sessions()) {
    encoded.clear();
    wire::Writer writer(encoded);
    writer.write(id, session.terms);
    for (const tree::KeptOutcomes::Entry& outcome : session.outcomes.entries()) {
      writer.write(outcome);
    }
    sum += hash_bytes(encoded);
  }
  return sum;
}

bool has_orphans(const tree::State& state) {
  std::size_t owned = 0;
  for (const auto& [id, session] : state.sessions()) {
    owned += state.tree().ephemerals_of(id).size();
  }
  return owned != state.tree().ephemeral_count();
}

}  // namespace

void Referee::inspect(const ServerProcess& server) {
  const server::Report& report = server.report();
  Seen& seen = seen_[server.id()];
  if (seen.ignored) {
    return;
  }
  const bool restarted = seen.life != server.starts();

  any_was_altered_ = any_was_altered_ || server.altered();
  timeline_->expect(any_was_altered_ || server.replica().metrics().digest_mismatches == 0,
                    "{} raised a false alarm over a digest", server.name());
  if (report.rebuilding && !seen.rebuilding && seen.has_served) {
    ++rebuilds_;
    timeline_->expect(server.injured(), "{} rebuilds itself, though nothing injured it",
                      server.name());
  }
  timeline_->expect(restarted || server.injured() || report.applied >= seen.applied,
                    "{} went back from zxid {:#x} to {:#x}", server.name(), raw(seen.applied),
                    raw(report.applied));
  if (server.leading()) {
    check_leader(server);
  }
  if (report.applied != seen.applied) {
    Zxid& highest = applied_anywhere_[epoch_of(report.applied)];
    highest = std::max(highest, report.applied);
    if (const auto next = reigns_.upper_bound(epoch_of(highest)); next != reigns_.end()) {
      check_inheritance(highest, next->first);
    }
    if (clients_ != nullptr) {
      check_sessions(server);
    }
  }
  if (report.applied != Zxid{} && !server.altered()) {
    check_state(server, seen);
  }
  seen = {.life = server.starts(),
          .mode = report.mode,
          .applied = report.applied,
          .rebuilding = report.rebuilding,
          .has_served = seen.has_served || (server.serving() && !report.rebuilding),
          .sessions = report.sessions};
}

std::uint64_t Referee::leader_changes() const {
  return reigns_.empty() ? 0 : reigns_.size() - 1;
}

bool Referee::has_served(ServerId server) const {
  return seen_.contains(server) && seen_.at(server).has_served;
}

void Referee::check_leader(const ServerProcess& server) {
  const server::Report& report = server.report();
  const auto [entry, is_new] =
      reigns_.try_emplace(report.epoch, Reign{server.id(), server.starts(), report.applied});
  const Reign& reign = entry->second;
  if (const auto later = applied_anywhere_.lower_bound(report.epoch);
      is_new && later != applied_anywhere_.begin()) {
    check_inheritance(std::prev(later)->second, report.epoch);
  }
  timeline_->expect(reign.leader == server.id() && reign.life == server.starts(),
                    "{} leads epoch {}, which server{} has led before", server.name(),
                    raw(report.epoch), raw(reign.leader));
  timeline_->expect(!report.rebuilding, "{} leads while it is rebuilding", server.name());
}

// Whatever a server applies is committed, whether or not a client ever hears of it.
void Referee::check_inheritance(Zxid applied, Epoch epoch) const {
  const Reign& reign = reigns_.at(epoch);
  timeline_->expect(applied <= reign.inherited,
                    "zxid {:#x} was applied, but server{} began epoch {} from {:#x}", raw(applied),
                    raw(reign.leader), raw(epoch), raw(reign.inherited));
}

void Referee::check_sessions(const ServerProcess& server) {
  const Zxid applied = server.report().applied;
  for (const ClientProcess& client : *clients_) {
    const SessionId session = client.trusted_session();
    if (server.replica().has_session(session)) {
      sessions_alive_at_.try_emplace(session, applied);
    } else if (const auto alive = sessions_alive_at_.find(session);
               alive != sessions_alive_at_.end()) {
      timeline_->expect(applied < alive->second, "{} ended the session that {} still counts on",
                        server.name(), client.name());
    }
  }
}

void Referee::check_state(const ServerProcess& server, const Seen& seen) {
  const server::Report& report = server.report();
  const bool is_fresh =
      seen.life != server.starts() || (report.mode != seen.mode && server.serving());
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
  timeline_->expect((!is_sampled && report.sessions >= seen.sessions) || !has_orphans(state),
                    "{} has an ephemeral node without a session", server.name());
}

void Referee::compare(const ServerProcess& server, Fingerprints& known, std::uint64_t value,
                      std::string_view what) {
  const Zxid applied = server.report().applied;
  const Fingerprint& first =
      known.try_emplace(applied, Fingerprint{value, server.id()}).first->second;
  timeline_->expect(value == first.value, "{} differs from server{} in its {} at zxid {:#x}",
                    server.name(), raw(first.witness), what, raw(applied));
}

}  // namespace covey::sim
