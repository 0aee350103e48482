#include "tests/sim/world/referee.hpp"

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
  if (clients_ != nullptr && report.applied != seen.report.applied) {
    check_sessions(server);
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
  const Reign& reign =
      reigns_.try_emplace(report.epoch, Reign{.leader = server.id(), .life = server.starts()})
          .first->second;
  timeline_->expect(reign.leader == server.id() && reign.life == server.starts(),
                    "{} leads epoch {}, which server{} has led before", server.name(),
                    raw(report.epoch), raw(reign.leader));
  timeline_->expect(!report.rebuilding, "{} leads while it is rebuilding", server.name());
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
