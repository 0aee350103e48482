#include <algorithm>

#include "core/admin/monitor/metrics.hpp"
#include "core/cli/commands/commands.hpp"
#include "core/cli/support/diagnosis.hpp"
#include "core/cli/support/ensemble_status.hpp"
#include "core/cli/support/table.hpp"

namespace covey::cli {
namespace {

struct StatusArguments {
  ConnectionArguments connection{.timeout = Milliseconds{1000}};
  bool json = false;
};

struct Verdict {
  std::string_view name;
  ExitCode exit;
  std::string detail;
};

std::string_view role_name(protocol::Mode mode) {
  return mode == protocol::Mode::not_serving ? "looking" : admin::name_of(mode);
}

Verdict verdict_on(const EnsembleStatus& survey) {
  if (!survey.has_answers()) {
    return {"down", ExitCode::unavailable, "no server answers"};
  }
  const auto count = [&survey](auto matches) {
    return std::ranges::count_if(survey.rows, matches);
  };
  const auto voters = count([](const ServerRow& row) { return row.votes; });
  const auto quorum = voters / 2 + 1;
  if (!survey.leader) {
    return {
        "down", ExitCode::unavailable,
        text("there is no leader. {} of {} voters answer, and {}",
             count([](const ServerRow& row) { return row.votes && row.status; }), voters,
             survey.cluster == ClusterId{} ? "a new cluster needs all of them"
                                           : text("a quorum is {} that have their data", quorum))};
  }
  const auto well =
      count([](const ServerRow& row) { return row.votes && row.health == Health::healthy; });
  const bool is_whole = count([](const ServerRow& row) {
                          return row.health == Health::other_cluster ||
                                 (row.is_member && row.health != Health::healthy);
                        }) == 0;
  return {is_whole ? "healthy" : "degraded", is_whole ? ExitCode::ok : ExitCode::unhealthy,
          survey.ensemble.members.empty()
              ? "one server, with no copy elsewhere"
              : text("server {} leads. {} of {} voters are healthy, and a quorum is {}",
                     raw(*survey.leader), well, voters, quorum)};
}

std::string health_text(const ServerRow& row) {
  std::string health{name_of(row.health)};
  if (!row.status) {
    return text("{}: {}", health, row.problem);
  }
  return row.is_member ? health : health + ", not a member";
}

void print_table(const EnsembleStatus& survey, const Verdict& verdict) {
  Table table({">ID", "ADDRESS", "ROLE", "ZXID", ">LAG", "HEALTH"});
  for (const ServerRow& row : survey.rows) {
    table.add({row.id ? text("{}", raw(*row.id)) : "-", row.address ? to_string(*row.address) : "-",
               std::string{row.status ? role_name(row.status->mode) : "-"},
               row.status ? hex_of(row.status->applied) : "-", row.lag ? text("{}", *row.lag) : "-",
               health_text(row)});
  }
  print(table.str());
  print_line("");
  for (const std::string& finding : diagnose(survey)) {
    print_line(finding);
  }
  print_line(text("{}: {}.", verdict.name, verdict.detail));
}

Json row_json(const ServerRow& row) {
  const auto& status = row.status;
  return JsonObject{
      {"id", row.id ? Json(raw(*row.id)) : Json()},
      {"address", row.address ? Json(to_string(*row.address)) : Json()},
      {"member", row.is_member},
      {"voter", row.votes},
      {"role", status ? Json(role_name(status->mode)) : Json()},
      {"zxid", status ? Json(hex_of(status->applied)) : Json()},
      {"lag", json_or_null(row.lag)},
      {"health", name_of(row.health)},
      {"problem", status ? Json() : Json(row.problem)},
      {"nodes", status ? Json(status->nodes) : Json()},
      {"connections", status ? Json(status->connections) : Json()},
      {"version", status ? Json(status->release) : Json()},
  };
}

void show_status(const StatusArguments& arguments) {
  const EnsembleStatus survey = probe_ensemble(connect_options_of(arguments.connection));
  const Verdict verdict = verdict_on(survey);
  if (arguments.json) {
    JsonArray servers;
    for (const ServerRow& row : survey.rows) {
      servers.push_back(row_json(row));
    }
    print_json(JsonObject{
        {"health", verdict.name},
        {"cluster",
         survey.cluster == ClusterId{} ? Json() : Json(text("{:016x}", raw(survey.cluster)))},
        {"leader", survey.leader ? Json(raw(*survey.leader)) : Json()},
        {"servers", servers},
        {"findings", json_array(diagnose(survey))},
    });
  } else {
    print_table(survey, verdict);
  }
  if (verdict.exit != ExitCode::ok) {
    flush_output();
    throw Failure(verdict.exit);
  }
}

}  // namespace

Command status_command() {
  const auto arguments = std::make_shared<StatusArguments>();
  return {
      .name = "status",
      .summary = "Show the role, lag and health of every member",
      .arguments = {json_flag(arguments->json)},
      .connection = connection_arguments(arguments->connection),
      .notes =
          "One server is enough to find the rest, and no quorum or login is needed. The exit\n"
          "status is 0 if every member is healthy, 9 if the ensemble serves without some of\n"
          "them, and 6 if it has no leader or no server answers.",
      .examples = {"covey status --servers db1:2181", "covey status --json | jq .leader"},
      .run = [arguments] { show_status(*arguments); },
  };
}

}  // namespace covey::cli
