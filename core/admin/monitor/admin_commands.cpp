#include "core/admin/monitor/admin_commands.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "core/admin/monitor/json_listings.hpp"
#include "core/admin/monitor/metrics.hpp"
#include "core/admin/monitor/outliers.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/base/version.hpp"
#include "core/server/auth/credentials.hpp"

namespace covey::admin {
namespace {

using server::Mode;
using server::Report;

// A command throws this to fail. As in ZooKeeper, some failures have the status 200.
struct CommandError : std::runtime_error {
  CommandError(HttpStatus http_status, const std::string& message)
      : std::runtime_error(message), status(http_status) {}

  HttpStatus status;
};

struct CommandContext {
  ServerInfo& info;
  const Report& report;
  TreeScanner& scanner;
};

Json buffer_sizes(const Json& last, const Json& min, const Json& max) {
  return JsonObject{{"last_buffer_size", last}, {"min_buffer_size", min}, {"max_buffer_size", max}};
}

void server_stats(const CommandContext& context, JsonObject& answer) {
  const auto& [info, report, scanner] = context;
  const server::TrafficStats& traffic = report.traffic;
  const Json unmeasured = buffer_sizes(-1, -1, -1);
  answer["version"] = zookeeper_version();
  answer["read_only"] = report.mode == Mode::read_only;
  answer["server_stats"] = JsonObject{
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
  };
  answer["client_response"] = unmeasured;
  if (report.mode == Mode::leader) {
    const auto& [last, min, max] = report.proposals;
    answer["proposal_stats"] = buffer_sizes(last, min, max);
  }
  answer["node_count"] = node_count(report);
}

void monitor(const CommandContext& context, JsonObject& answer) {
  for (const auto& [name, value] : text_metrics(context.report)) {
    answer[name] = value;
  }
  for (const Metric& metric : basic_metrics(context.info, context.report)) {
    answer[metric.name] = metric.samples.front().value;
  }
}

void configuration(const CommandContext& context, JsonObject& answer) {
  const config::Config& config = context.info.config();
  answer["client_port"] = config.tls_only ? -1 : context.report.client_port;
  answer["data_dir"] = config.data_directory;
  answer["data_log_dir"] = config.log_directory;
  answer["tick_time"] = config.tick_time.count();
  answer["max_client_cnxns"] = config.options.max_connections_per_address;
  answer["min_session_timeout"] = config.options.min_session_timeout.count();
  answer["max_session_timeout"] = config.options.max_session_timeout.count();
  answer["server_id"] = raw(config.options.id);
  answer["client_port_listen_backlog"] = config.listen_backlog;
}

void environment(const CommandContext& context, JsonObject& answer) {
  for (const auto& [name, value] : environment_of(context.info)) {
    answer[name] = value;
  }
}

void dirs_command(const CommandContext& context, JsonObject& answer) {
  for (const auto& [name, bytes] : directory_sizes(context.info)) {
    answer[name] = bytes;
  }
}

void is_read_only(const CommandContext& context, JsonObject& answer) {
  answer["read_only"] = context.report.mode == Mode::read_only;
}

void leader(const CommandContext& context, JsonObject& answer) {
  const protocol::Ensemble ensemble = context.info.ensemble();
  const protocol::Member* const leader = ensemble.find(context.report.leader);
  if (leader == nullptr) {
    // A standalone ZooKeeper answers with these words.
    throw CommandError{HttpStatus::ok, "server is not initialized"};
  }
  answer["is_leader"] = context.report.mode == Mode::leader;
  answer["leader_id"] = raw(leader->id);
  answer["leader_ip"] = leader->quorum.host;
}

std::string listen_address(const protocol::Member& member) {
  if (!member.client) {
    return "";
  }
  const auto& [host, port] = *member.client;
  return to_string(Endpoint{host.empty() ? "0.0.0.0" : host, port});
}

std::string election_address(const protocol::Member& member) {
  return to_string(Endpoint{member.quorum.host, member.election_port});
}

void voting_view(const CommandContext& context, JsonObject& answer) {
  JsonObject voters;
  for (const protocol::Member& member : context.info.ensemble().members) {
    if (!member.observer) {
      voters[std::to_string(raw(member.id))] =
          JsonObject{{"server_addresses", JsonArray{to_string(member.quorum)}},
                     {"election_addresses", JsonArray{election_address(member)}},
                     {"client_address", listen_address(member)},
                     {"learner_type", "participant"}};
    }
  }
  answer["current_config"] = voters;
}

void zabstate(const CommandContext& context, JsonObject& answer) {
  const auto& [info, report, scanner] = context;
  const protocol::Ensemble ensemble = info.ensemble();
  const protocol::Member* const own = ensemble.find(info.config().options.id);
  answer["voting"] = own != nullptr && !own->observer;
  if (own == nullptr) {
    answer["zabstate"] = "";
    return;
  }
  answer["zabstate"] = has_leader(report) ? "broadcast" : "election";
  answer["myid"] = raw(own->id);
  answer["is_leader"] = report.mode == Mode::leader;
  answer["quorum_address"] = JsonArray{to_string(own->quorum)};
  answer["election_address"] = JsonArray{election_address(*own)};
  answer["client_address"] = listen_address(*own);
  answer["last_zxid"] = hex_of(report.applied);
  answer["zab_epoch"] = raw(epoch_of(report.applied));
  answer["zab_counter"] = counter_of(report.applied);
}

void watch_summary(const CommandContext& context, JsonObject& answer) {
  answer["num_connections"] = context.report.watching_connections;
  answer["num_paths"] = context.report.watched_paths;
  answer["num_total_watches"] = context.report.watches;
}

void outliers_command(const CommandContext& context, JsonObject& answer) {
  context.scanner.refresh(context.info.tree(), context.info.uptime());
  if (!context.scanner.result()) {
    throw CommandError{HttpStatus::unavailable,
                       "The server is scanning the tree. Ask again in a moment."};
  }
  add_outliers(answer, context.info, *context.scanner.result(), Caller::super_user);
}

void no_fields(const CommandContext& /*context*/, JsonObject& /*answer*/) {}

void stat_reset(const CommandContext& context, JsonObject& /*answer*/) {
  context.info.reset_server_traffic();
}

void connection_stat_reset(const CommandContext& context, JsonObject& /*answer*/) {
  context.info.reset_connection_traffic();
}

enum class Needs : std::uint8_t { nothing, serving, super_user };

struct Command {
  std::string_view names;  // The primary name and its aliases, separated by spaces.
  void (*run)(const CommandContext&, JsonObject&);
  Needs needs = Needs::serving;
  Listing (*list)(const ServerInfo&) = nullptr;  // Gives the fields that follow those of `run`.
  std::string_view alternative;                  // What to use instead, if `run` is null.
};

constexpr Command unsupported(std::string_view names, std::string_view alternative) {
  return {names, nullptr, Needs::nothing, nullptr, alternative};
}

// A command that shows a path or changes anything needs the super user.
constexpr auto kCommands = std::to_array<Command>({
    {"configuration conf config", configuration},
    {"connection_stat_reset crst", connection_stat_reset, Needs::super_user},
    {"connections cons", no_fields, Needs::serving, json_connections_with_sessions},
    {"dirs", dirs_command},
    {"dump", no_fields, Needs::super_user, json_sessions},
    {"environment env envi", environment, Needs::nothing},
    {"is_read_only isro", is_read_only},
    {"leader lead", leader},
    {"monitor mntr", monitor, Needs::nothing},
    {"outliers", outliers_command, Needs::super_user},
    {"ruok", no_fields},
    {"server_stats srvr", server_stats},
    {"stat_reset srst", stat_reset, Needs::super_user},
    {"stats stat", server_stats, Needs::serving, json_connections},
    {"voting_view", voting_view},
    {"watch_summary wchs", watch_summary},
    {"watches wchc", no_fields, Needs::super_user, json_watches_by_session},
    {"watches_by_path wchp", no_fields, Needs::super_user, json_watches_by_path},
    {"zabstate", zabstate, Needs::nothing},

    unsupported("snapshot snap", "Use `covey backup`."),
    unsupported("restore rest", "Use `covey restore`."),
    unsupported("last_snapshot lsnp", "Use `covey inspect`."),
    unsupported("hash",
                "Replicas compare digests themselves: see digest_mismatches_count in monitor."),
    unsupported("observers obsr",
                "Use `covey status`, or synced_observers in the leader's monitor."),
    unsupported("observer_connection_stat_reset orst", "Use stat_reset."),
    unsupported("initial_configuration icfg", "Use configuration and voting_view."),
    unsupported("system_properties sysp", "Use configuration and environment."),
    unsupported("get_trace_mask gtmk", "Use the setting logLevel."),
    unsupported("set_trace_mask stmk", "Use the setting logLevel."),
});

std::string_view primary_name(const Command& command) {
  return split(command.names, ' ').front();
}

// This check is stricter than ZooKeeper's. ZooKeeper asks only for all permissions on the root, and
// everybody has those on a new tree.
void require_super_user(std::string_view authorization, const server::Options& options) {
  constexpr std::string_view kScheme = "digest ";
  server::Credentials credentials(options, {});
  if (!authorization.starts_with(kScheme) ||
      !credentials.authenticate(
          {.scheme = "digest", .credentials = authorization.substr(kScheme.size())})) {
    throw CommandError{
        HttpStatus::unauthorized,
        "This command needs the super user of DigestAuthenticationProvider.superDigest, "
        "in the header `Authorization: digest USER:PASSWORD`."};
  }
  if (!credentials.is_super_user()) {
    throw CommandError{HttpStatus::forbidden, "That is not the super user's name and password."};
  }
}

void run(const Command& command, std::string_view authorization, const CommandContext& context,
         JsonObject& answer) {
  if (command.run == nullptr) {
    throw CommandError{
        HttpStatus::not_implemented,
        text("Covey has no {} command. {}", primary_name(command), command.alternative)};
  }
  if (command.needs == Needs::super_user) {
    require_super_user(authorization, context.info.config().options);
  }
  if (command.needs != Needs::nothing && context.report.mode == Mode::not_serving) {
    throw CommandError{HttpStatus::ok, std::string(kNotServing)};
  }
  command.run(context, answer);
}

HttpResponse list_commands() {
  JsonArray names;
  for (const Command& command : kCommands) {
    if (command.run != nullptr) {
      names.emplace_back(primary_name(command));
    }
  }
  return HttpResponse::json(HttpStatus::ok, JsonObject{{"commands", names}});
}

// Returns the JSON object `object` with more members at its end.
Listing extended(std::string object, Listing members) {
  object.resize(object.rfind('}'));
  co_yield std::move(object);
  co_yield std::move(members);
  co_yield "}\n";
}

HttpResponse error_response(std::string_view name, const CommandError& error) {
  return HttpResponse::json(error.status, JsonObject{{"command", name}, {"error", error.what()}});
}

}  // namespace

HttpResponse answer_admin_command(std::string_view name, std::string_view authorization,
                                  ServerInfo& info, TreeScanner& scanner) {
  if (name.empty()) {
    return list_commands();
  }
  const auto* const command = std::ranges::find_if(kCommands, [name](const Command& known) {
    return std::ranges::count(split(known.names, ' '), name) > 0;
  });
  if (command == kCommands.end()) {
    return error_response(name, {HttpStatus::ok, text("Unknown command: {}", name)});
  }
  try {
    JsonObject answer{{"command", primary_name(*command)}, {"error", nullptr}};
    run(*command, authorization, {info, info.report(), scanner}, answer);
    HttpResponse response = HttpResponse::json(HttpStatus::ok, std::move(answer));
    if (command->list != nullptr) {
      response.listing = extended(std::exchange(response.body, {}), command->list(info));
    }
    return response;
  } catch (const CommandError& error) {
    return error_response(primary_name(*command), error);
  }
}

}  // namespace covey::admin
