#include "core/admin/monitor/admin_commands.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "core/admin/monitor/listings.hpp"
#include "core/admin/monitor/metrics.hpp"
#include "core/admin/monitor/outliers.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/base/version.hpp"
#include "core/server/auth/credentials.hpp"

namespace covey::admin {
namespace {

using server::ConnectionReport;
using server::Mode;
using server::Report;

constexpr std::size_t kMaxListed = 10'000;  // A list is made in one go, on the server's loop.

// Thrown by a command that has no answer.
struct Refusal : std::runtime_error {
  Refusal(HttpStatus its_status, const std::string& message)
      : std::runtime_error(message), status(its_status) {}

  HttpStatus status;
};

struct Asked {
  ServerInfo& info;
  const Report& report;
  TreeScanner& survey;
};

void require_listable(std::size_t count, std::string_view what, std::string_view instead) {
  if (count > kMaxListed) {
    throw Refusal{HttpStatus::unavailable,
                  text("There are {} {}, and listing more than {} would hold up clients. Use {}.",
                       count, what, kMaxListed, instead)};
  }
}

// Java has no unsigned numbers.
std::int64_t as_long(auto id) {
  return static_cast<std::int64_t>(raw(id));
}

Json describe(const ConnectionReport& connection, bool with_session) {
  Json entry = Json::object({
      {"remote_socket_address", to_string(endpoint_of(connection))},
      {"interest_ops", connection.session == SessionId{} ? 0 : 1},
      {"outstanding_requests", connection.outstanding},
      {"packets_received", connection.traffic.received},
      {"packets_sent", connection.traffic.sent},
  });
  if (with_session) {
    const server::LatencyStats& latency = connection.traffic.latency;
    entry.add("session_id", as_long(connection.session));
    entry.add("last_operation", short_name_of(connection.last_reply.opcode));
    entry.add("established", raw(connection.established));
    entry.add("session_timeout", connection.timeout.count());
    entry.add("last_cxid", connection.last_reply.xid);
    entry.add("last_zxid", as_long(connection.last_reply.zxid));
    entry.add("last_response_time", raw(connection.last_reply.time));
    entry.add("last_latency", whole_ms(connection.last_reply.latency));
    entry.add("min_latency", whole_ms(latency.min));
    entry.add("avg_latency", static_cast<std::int64_t>(average_ms(latency)));
    entry.add("max_latency", whole_ms(latency.max));
  }
  return entry;
}

template <bool kWithSessions>
void connections(const Asked& asked, Json& answer) {
  require_listable(asked.report.connections, "connections", "server_stats or monitor");
  Json all = Json::array();
  for (const ConnectionReport& connection : asked.info.connections()) {
    all.push(describe(connection, kWithSessions));
  }
  answer.add("connections", all);
  answer.add("secure_connections", Json::array());
}

Json buffer_sizes(const Json& last, const Json& min, const Json& max) {
  return Json::object(
      {{"last_buffer_size", last}, {"min_buffer_size", min}, {"max_buffer_size", max}});
}

void server_stats(const Asked& asked, Json& answer) {
  const auto& [info, report, survey] = asked;
  const server::TrafficStats& traffic = report.traffic;
  const Json unmeasured = buffer_sizes(-1, -1, -1);
  answer.add("version", zookeeper_version());
  answer.add("read_only", report.mode == Mode::read_only);
  answer.add("server_stats",
             Json::object({
                 {"packets_sent", traffic.sent},
                 {"packets_received", traffic.received},
                 {"client_response_stats", unmeasured},
                 {"server_state", name_of(report.mode)},
                 {"provider_null", false},
                 {"uptime", whole_ms(info.uptime())},
                 {"outstanding_requests", report.outstanding},
                 {"min_latency", whole_ms(traffic.latency.min)},
                 {"avg_latency", average_ms(traffic.latency)},
                 {"max_latency", whole_ms(traffic.latency.max)},
                 {"data_dir_size", info.directory_bytes(info.config().data_directory)},
                 {"log_dir_size", info.directory_bytes(info.config().log_directory)},
                 {"last_processed_zxid", as_long(report.applied)},
                 {"num_alive_client_connections", report.connections},
                 {"auth_failed_count", traffic.auth_failures},
             }));
  answer.add("client_response", unmeasured);
  if (report.mode == Mode::leader) {
    const auto& [last, min, max] = report.proposals;
    answer.add("proposal_stats", buffer_sizes(last, min, max));
  }
  answer.add("node_count", node_count(report));
}

void stats(const Asked& asked, Json& answer) {
  server_stats(asked, answer);
  connections<false>(asked, answer);
}

void monitor(const Asked& asked, Json& answer) {
  for (const auto& [name, value] : text_metrics(asked.report)) {
    answer.add(name, value);
  }
  for (const Metric& fact : metrics_for_mntr(asked.info, asked.report)) {
    answer.add(fact.name, fact.value);
  }
}

void configuration(const Asked& asked, Json& answer) {
  const config::Config& config = asked.info.config();
  answer.add("client_port", config.tls_only ? -1 : config.client_port);
  answer.add("data_dir", config.data_directory);
  answer.add("data_log_dir", config.log_directory);
  answer.add("tick_time", config.tick_time.count());
  answer.add("max_client_cnxns", config.options.max_connections_per_address);
  answer.add("min_session_timeout", config.options.min_session_timeout.count());
  answer.add("max_session_timeout", config.options.max_session_timeout.count());
  answer.add("server_id", raw(config.options.id));
  answer.add("client_port_listen_backlog", config.listen_backlog);
}

void environment(const Asked& asked, Json& answer) {
  for (const auto& [name, value] : environment_of(asked.info)) {
    answer.add(name, value);
  }
}

void dirs_command(const Asked& asked, Json& answer) {
  for (const auto& [name, bytes] : directory_sizes(asked.info)) {
    answer.add(name, bytes);
  }
}

void is_read_only(const Asked& asked, Json& answer) {
  answer.add("read_only", asked.report.mode == Mode::read_only);
}

void leader(const Asked& asked, Json& answer) {
  const protocol::Ensemble ensemble = asked.info.ensemble();
  const protocol::Member* const leader = ensemble.find(asked.report.leader);
  if (leader == nullptr) {
    throw Refusal{HttpStatus::ok, "server is not initialized"};  // As a standalone ZooKeeper says.
  }
  answer.add("is_leader", asked.report.mode == Mode::leader);
  answer.add("leader_id", raw(leader->id));
  answer.add("leader_ip", leader->quorum.host);
}

Json client_address(const protocol::Member& member) {
  if (!member.client) {
    return "";
  }
  const auto& [host, port] = *member.client;
  return to_string(Endpoint{host.empty() ? "0.0.0.0" : host, port});
}

std::string election_address(const protocol::Member& member) {
  return to_string(Endpoint{member.quorum.host, member.election_port});
}

void voting_view(const Asked& asked, Json& answer) {
  Json voters = Json::object();
  for (const protocol::Member& member : asked.info.ensemble().members) {
    if (!member.observer) {
      voters.add(std::to_string(raw(member.id)),
                 Json::object({{"server_addresses", Json::array({to_string(member.quorum)})},
                               {"election_addresses", Json::array({election_address(member)})},
                               {"client_address", client_address(member)},
                               {"learner_type", "participant"}}));
    }
  }
  answer.add("current_config", voters);
}

void zabstate(const Asked& asked, Json& answer) {
  const auto& [info, report, survey] = asked;
  const protocol::Ensemble ensemble = info.ensemble();
  const protocol::Member* const own = ensemble.find(info.config().options.id);
  answer.add("voting", own != nullptr && !own->observer);
  if (own == nullptr) {
    answer.add("zabstate", "");
    return;
  }
  answer.add("zabstate", has_leader(report) ? "broadcast" : "election");
  answer.add("myid", raw(own->id));
  answer.add("is_leader", report.mode == Mode::leader);
  answer.add("quorum_address", Json::array({to_string(own->quorum)}));
  answer.add("election_address", Json::array({election_address(*own)}));
  answer.add("client_address", client_address(*own));
  answer.add("last_zxid", text("{:#x}", raw(report.applied)));
  answer.add("zab_epoch", raw(epoch_of(report.applied)));
  answer.add("zab_counter", counter_of(report.applied));
}

void watch_summary(const Asked& asked, Json& answer) {
  answer.add("num_connections", asked.report.watching_connections);
  answer.add("num_paths", asked.report.watched_paths);
  answer.add("num_total_watches", asked.report.watches);
}

// Values are kept by key, and each key's in a list.
class Groups {
 public:
  void add(const std::string& key, const Json& value) {
    lists_.try_emplace(key, Json::array()).first->second.push(value);
  }

  [[nodiscard]] Json json() const {
    Json object = Json::object();
    for (const auto& [key, list] : lists_) {
      object.add(key, list);
    }
    return object;
  }

 private:
  std::map<std::string, Json> lists_;
};

template <bool kByPath>
void watches_command(const Asked& asked, Json& answer) {
  require_listable(asked.report.watches, "watches", "watch_summary or outliers");
  Groups groups;
  for (const auto& [session, path] : asked.info.watches()) {
    if (kByPath) {
      groups.add(path, as_long(session));
    } else {
      groups.add(std::to_string(as_long(session)), path);
    }
  }
  answer.add(kByPath ? "path_to_session_ids" : "session_id_to_watched_paths", groups.json());
}

void dump_command(const Asked& asked, Json& answer) {
  require_listable(asked.report.sessions + asked.report.ephemerals, "sessions and ephemeral nodes",
                   "the four-letter word dump");
  Groups ephemerals;
  Json timeouts = Json::object();
  for (const auto& [id, timeout, paths] : asked.info.sessions()) {
    timeouts.add(std::to_string(as_long(id)), timeout.count());
    for (const std::string& path : paths) {
      ephemerals.add(std::to_string(as_long(id)), path);
    }
  }
  answer.add("expiry_time_to_session_ids", Json::object());  // As on ZooKeeper's followers.
  answer.add("session_id_to_timeout", timeouts);
  answer.add("session_id_to_ephemeral_paths", ephemerals.json());
}

void outliers_command(const Asked& asked, Json& answer) {
  asked.survey.refresh(asked.info.tree(), asked.info.uptime());
  if (!asked.survey.result()) {
    throw Refusal{HttpStatus::unavailable, "The tree is being surveyed. Ask again in a moment."};
  }
  add_outliers(answer, asked.info, *asked.survey.result(), Caller::super_user);
}

void ruok_command(const Asked& /*asked*/, Json& /*answer*/) {}

void stat_reset(const Asked& asked, Json& /*answer*/) {
  asked.info.reset_server_traffic();
}

void connection_stat_reset(const Asked& asked, Json& /*answer*/) {
  asked.info.reset_connection_traffic();
}

enum class Needs : std::uint8_t { nothing, service, super_user };

struct Command {
  std::string_view names;  // Its own, and then any others.
  void (*run)(const Asked&, Json&);
  Needs needs = Needs::service;
  std::string_view instead;  // If it has nothing to run.
};

constexpr Command absent(std::string_view names, std::string_view instead) {
  return {names, nullptr, Needs::nothing, instead};
}

// Whatever shows a path or changes anything needs the super user.
constexpr auto kCommands = std::to_array<Command>({
    {"configuration conf config", configuration},
    {"connection_stat_reset crst", connection_stat_reset, Needs::super_user},
    {"connections cons", connections<true>},
    {"dirs", dirs_command},
    {"dump", dump_command, Needs::super_user},
    {"environment env envi", environment, Needs::nothing},
    {"is_read_only isro", is_read_only},
    {"leader lead", leader},
    {"monitor mntr", monitor, Needs::nothing},
    {"outliers", outliers_command, Needs::super_user},
    {"ruok", ruok_command},
    {"server_stats srvr", server_stats},
    {"stat_reset srst", stat_reset, Needs::super_user},
    {"stats stat", stats},
    {"voting_view", voting_view},
    {"watch_summary wchs", watch_summary},
    {"watches wchc", watches_command<false>, Needs::super_user},
    {"watches_by_path wchp", watches_command<true>, Needs::super_user},
    {"zabstate", zabstate, Needs::nothing},

    absent("snapshot snap", "Use `covey backup`."),
    absent("restore rest", "Use `covey restore`."),
    absent("last_snapshot lsnp", "Use `covey inspect`."),
    absent("hash", "Replicas compare digests themselves: see digest_mismatches_count in monitor."),
    absent("observers obsr", "Use `covey status`, or synced_observers in the leader's monitor."),
    absent("observer_connection_stat_reset orst", "Use stat_reset."),
    absent("initial_configuration icfg", "Use configuration and voting_view."),
    absent("system_properties sysp", "Use configuration and environment."),
    absent("get_trace_mask gtmk", "Use the setting logLevel."),
    absent("set_trace_mask stmk", "Use the setting logLevel."),
});

std::string_view own_name(const Command& command) {
  return split(command.names, ' ').front();
}

// ZooKeeper asks only for all rights on the root, which everybody has on a new tree.
void require_super_user(std::string_view authorization, const server::Options& options) {
  constexpr std::string_view kScheme = "digest ";
  server::Credentials credentials(options, {});
  if (!authorization.starts_with(kScheme) ||
      !credentials.authenticate(
          {.scheme = "digest", .credentials = authorization.substr(kScheme.size())})) {
    throw Refusal{HttpStatus::unauthorized,
                  "This command needs the super user of DigestAuthenticationProvider.superDigest, "
                  "in the header `Authorization: digest USER:PASSWORD`."};
  }
  if (std::ranges::count(credentials.identities().list(), tree::kSuperScheme,
                         &tree::Identity::scheme) == 0) {
    throw Refusal{HttpStatus::forbidden, "That is not the super user's name and password."};
  }
}

void run(const Command& command, std::string_view authorization, const Asked& asked, Json& answer) {
  if (command.run == nullptr) {
    throw Refusal{HttpStatus::not_implemented,
                  text("Covey has no {} command. {}", own_name(command), command.instead)};
  }
  if (command.needs == Needs::super_user) {
    require_super_user(authorization, asked.info.config().options);
  }
  if (command.needs != Needs::nothing && asked.report.mode == Mode::not_serving) {
    throw Refusal{HttpStatus::ok, std::string(kNotServing)};
  }
  command.run(asked, answer);
}

HttpResponse list_commands() {
  Json names = Json::array();
  for (const Command& command : kCommands) {
    if (command.run != nullptr) {
      names.push(own_name(command));
    }
  }
  return HttpResponse::json(HttpStatus::ok, Json::object({{"commands", names}}));
}

HttpResponse refuse(std::string_view name, const Refusal& refusal) {
  return HttpResponse::json(
      refusal.status,
      Json::object({{"command", name}, {"error", std::string_view(refusal.what())}}));
}

}  // namespace

HttpResponse answer_admin_command(std::string_view name, std::string_view authorization,
                                  ServerInfo& info, TreeScanner& survey) {
  if (name.empty()) {
    return list_commands();
  }
  const auto* const command = std::ranges::find_if(kCommands, [name](const Command& known) {
    return std::ranges::count(split(known.names, ' '), name) > 0;
  });
  if (command == kCommands.end()) {
    return refuse(name, {HttpStatus::ok, text("Unknown command: {}", name)});
  }
  try {
    Json answer = Json::object({{"command", own_name(*command)}, {"error", {}}});
    run(*command, authorization, {info, info.report(), survey}, answer);
    return HttpResponse::json(HttpStatus::ok, answer);
  } catch (const Refusal& refusal) {
    return refuse(own_name(*command), refusal);
  }
}

}  // namespace covey::admin
