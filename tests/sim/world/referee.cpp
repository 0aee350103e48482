#include "tests/sim/world/referee.hpp"

#include <algorithm>
#include <iterator>

namespace covey::sim {
namespace {

// A fingerprint walks the whole tree, and a difference lasts, so a sample of zxids is enough.
constexpr std::uint64_t kZxidsPerFingerprint = 8;

}  // namespace

void Referee::inspect(const ServerProcess& server) {
  const server::Report& report = server.report();
  Seen& seen = seen_[server.id()];
  const bool restarted = seen.life != server.starts();

  if (report.rebuilding && !seen.report.rebuilding && seen.has_served) {
    ++rebuilds_;
    timeline_->expect(server.injured(), "{} rebuilds itself, though nothing injured it",
                      server.name());
  }
  timeline_->expect(restarted || server.injured() || report.applied >= seen.report.applied,
                    "{} went back from zxid {:#x} to {:#x}", server.name(),
                    raw(seen.report.applied), raw(report.applied));
  if (server.leading()) {
    check_leader(server);
  }
  if (report.applied != seen.report.applied) {
    Zxid& highest = applied_anywhere_[epoch_of(report.applied)];
    highest = std::max(highest, report.applied);
    if (const auto next = reigns_.upper_bound(epoch_of(highest)); next != reigns_.end()) {
      check_inheritance(highest, next->first);
    }
    if (clients_ != nullptr) {
      check_sessions(server);
    }
  }
  const bool sampled =
      report.applied != seen.report.applied && raw(report.applied) % kZxidsPerFingerprint == 0;
  if (report.applied != Zxid{} && (sampled || restarted || report.mode != seen.report.mode)) {
    check_state(server);
  }
  seen = {.life = server.starts(),
          .report = report,
          .has_served = seen.has_served || (server.serving() && !report.rebuilding)};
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

void Referee::check_state(const ServerProcess& server) {
  const Zxid applied = server.report().applied;
  const Fingerprint own{.value = server.replica().fingerprint(), .witness = server.id()};
  const Fingerprint& first = fingerprints_.try_emplace(applied, own).first->second;
  timeline_->expect(own.value == first.value, "{} differs from server{} at zxid {:#x}",
                    server.name(), raw(first.witness), raw(applied));
}

}  // namespace covey::sim
