#include "core/admin/monitor/metrics.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/base/version.hpp"

namespace covey::admin {
namespace {

using server::Mode;
using server::Report;

struct Facts {
  void gauge(std::string_view name, auto value, std::string_view meaning) {
    all.push_back({name, static_cast<double>(value), meaning, false});
  }
  void counter(std::string_view name, std::uint64_t value, std::string_view meaning) {
    all.push_back({name, static_cast<double>(value), meaning, true});
  }

  std::vector<Metric> all;
};

void add_traffic(Facts& facts, const ServerInfo& info, const Report& report) {
  const auto& [received, sent, auth_failures, latency] = report.traffic;
  facts.gauge("avg_latency", average_ms(latency), "The mean time to answer a request, in ms.");
  facts.gauge("min_latency", whole_ms(latency.min), "The least time to answer a request, in ms.");
  facts.gauge("max_latency", whole_ms(latency.max), "The most time to answer a request, in ms.");
  facts.counter("packets_received", received, "Messages from clients.");
  facts.counter("packets_sent", sent, "Messages to clients.");
  facts.gauge("num_alive_connections", report.connections, "Clients' connections to this server.");
  facts.gauge("outstanding_requests", report.outstanding, "Requests that await an answer.");
  facts.gauge("watch_count", report.watches, "Watches on this server.");
  facts.counter("auth_failed_count", auth_failures, "Failed attempts to authenticate.");
  facts.gauge("covey_request_limit_bytes", info.config().options.max_request_bytes,
              "The largest request allowed: jute.maxbuffer.");
}

void add_state(Facts& facts, const ServerInfo& info, const Report& report) {
  const server::Metrics& metrics = info.metrics();
  facts.gauge("znode_count", node_count(report), "Znodes, with the root counted twice.");
  facts.gauge("ephemerals_count", report.ephemerals, "Ephemeral znodes.");
  facts.gauge("approximate_data_size", report.data_bytes, "The bytes of all paths and data.");
  facts.gauge("global_sessions", report.sessions, "Sessions in the whole ensemble.");
  facts.gauge("local_sessions", 0, "Always 0, because every session is global.");
  facts.counter("stale_sessions_expired", metrics.expired_sessions,
                "Sessions that this server has expired as leader.");
  facts.counter("digest_mismatches_count", metrics.digest_mismatches,
                "Times that another server's state differed from this one's at the same zxid.");
  facts.counter("covey_rebuilds", metrics.rebuilds,
                "Times that this server gave up its state, because a majority disagreed.");
  facts.counter("covey_damaged_files", metrics.damaged_files, "Damaged files found while running.");
  facts.counter("covey_scrubs", metrics.scrubs, "Passes that have verified all the files.");
  facts.counter("covey_snapshots", metrics.snapshots, "Snapshots written.");
}

void add_process(Facts& facts, const ServerInfo& info) {
  facts.gauge("open_file_descriptor_count", info.open_descriptors(), "Open file descriptors.");
  facts.gauge("max_file_descriptor_count", info.descriptor_limit(),
              "The limit on file descriptors.");
  facts.gauge("uptime", whole_ms(info.uptime()), "The time since this server started, in ms.");
}

void add_role(Facts& facts, const Report& report) {
  facts.gauge("covey_has_leader", has_leader(report), "1 if this server leads or follows.");
  facts.gauge("covey_is_leader", report.mode == Mode::leader || report.mode == Mode::standalone,
              "1 if this server leads, or is standalone.");
  facts.gauge("covey_rebuilding", report.rebuilding,
              "1 while this server has lost its data, and counts for no quorum.");
  if (has_leader(report)) {
    facts.gauge("covey_epoch", raw(report.epoch), "The leader's epoch. Each election raises it.");
  }
}

void add_membership(Facts& facts, const protocol::Ensemble& ensemble, const Report& report) {
  facts.gauge("quorum_size", ensemble.members.size(), "Members, with observers.");
  facts.gauge("covey_voters", ensemble.voters().size(), "Members that vote.");
  facts.counter("covey_diff_syncs", report.syncs.diff,
                "Times that this server caught up from a leader's log.");
  facts.counter("covey_trunc_syncs", report.syncs.trunc,
                "Times that it first had to drop uncommitted transactions.");
  facts.counter("covey_snap_syncs", report.syncs.snap,
                "Times that it caught up from a leader's snapshot.");
}

void add_leadership(Facts& facts, const Report& report) {
  facts.gauge("learners", report.learners, "Followers and observers connected to this leader.");
  facts.gauge("synced_followers", report.synced_followers, "Followers that have caught up.");
  facts.gauge("synced_non_voting_followers", 0, "Always 0: they count as observers.");
  facts.gauge("synced_observers", report.synced_observers, "Observers that have caught up.");
  facts.gauge("last_proposal_size", report.proposals.last, "The last proposal's bytes.");
  facts.gauge("min_proposal_size", report.proposals.min, "The smallest proposal's bytes.");
  facts.gauge("max_proposal_size", report.proposals.max, "The largest proposal's bytes.");
}

void add_backups(Facts& facts, const BackupStats& backups) {
  if (backups.interval == Milliseconds{}) {
    return;
  }
  facts.gauge("covey_backup_interval_seconds", in_seconds(backups.interval),
              "The time between scheduled backups.");
  facts.counter("covey_backup_failures", backups.failures, "Scheduled backups that failed.");
  if (backups.last_success != WallTime{}) {
    facts.gauge("covey_backup_last_success_timestamp_seconds",
                in_seconds(Milliseconds{raw(backups.last_success)}),
                "When the newest scheduled backup was made.");
  }
}

std::string_view peer_state_of(Mode mode) {
  switch (mode) {
    case Mode::leader: return "leading - broadcast";
    case Mode::follower: return "following - broadcast";
    case Mode::observer: return "observing - broadcast";
    default: return "looking - election";
  }
}

}  // namespace

NamedValues<std::string_view> text_metrics(const Report& report) {
  NamedValues<std::string_view> facts{{"version", zookeeper_version()},
                                      {"server_state", name_of(report.mode)}};
  if (report.mode != Mode::standalone) {
    facts.emplace_back("peer_state", peer_state_of(report.mode));
  }
  return facts;
}

std::vector<Metric> metrics_for_mntr(const ServerInfo& info, const Report& report) {
  Facts facts;
  add_traffic(facts, info, report);
  add_state(facts, info, report);
  add_process(facts, info);
  add_role(facts, report);
  if (const protocol::Ensemble ensemble = info.ensemble(); !ensemble.members.empty()) {
    add_membership(facts, ensemble, report);
  }
  if (report.mode == Mode::leader) {
    add_leadership(facts, report);
  }
  add_backups(facts, info.backups());
  return std::move(facts.all);
}

NamedValues<std::string> environment_of(const ServerInfo& info) {
  const Platform platform = info.platform();
  return {{"zookeeper.version", std::string(zookeeper_version())},
          {"host.name", platform.host_name},
          {"covey.version", std::string(covey_version())},
          {"os.name", platform.os_name},
          {"os.arch", platform.architecture},
          {"os.version", platform.os_version}};
}

NamedValues<std::uint64_t> directory_sizes(const ServerInfo& info) {
  return {{"datadir_size", info.directory_bytes(info.config().data_directory)},
          {"logdir_size", info.directory_bytes(info.config().log_directory)}};
}

std::string_view name_of(Mode mode) {
  switch (mode) {
    case Mode::standalone: return "standalone";
    case Mode::leader: return "leader";
    case Mode::follower: return "follower";
    case Mode::observer: return "observer";
    case Mode::read_only: return "read-only";
    case Mode::not_serving: break;
  }
  return "not serving";
}

bool has_leader(const Report& report) {
  return report.mode != Mode::not_serving && report.mode != Mode::read_only;
}

// ZooKeeper counts the root twice, and alerts are tuned to its figure.
std::size_t node_count(const Report& report) {
  return report.nodes + 1;
}

std::int64_t whole_ms(Duration duration) {
  return std::chrono::duration_cast<Milliseconds>(duration).count();
}

double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// To four places, as ZooKeeper has it.
double average_ms(const server::LatencyStats& latency) {
  const auto samples = static_cast<double>(std::max<std::uint64_t>(latency.samples, 1));
  return std::round(in_seconds(latency.total) * 1e7 / samples) / 1e4;
}

}  // namespace covey::admin
