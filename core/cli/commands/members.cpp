#include <algorithm>
#include <limits>

#include "core/cli/commands/commands.hpp"
#include "core/cli/support/ensemble_status.hpp"
#include "core/cli/support/table.hpp"

namespace covey::cli {
namespace {

struct MembersArguments : ClientArguments {
  bool force = false;
  std::string line;
  std::uint32_t id = 0;
};

Json member_json(const protocol::Member& member, bool leads) {
  const auto client = client_address(member);
  return JsonObject{{"id", raw(member.id)},
                    {"voter", !member.observer},
                    {"leader", leads},
                    {"quorum_address", to_string(member.quorum)},
                    {"client_address", client ? Json(to_string(*client)) : Json()},
                    {"line", to_string(member)}};
}

void list_members(const MembersArguments& arguments) {
  const EnsembleStatus survey = probe_ensemble_or_throw(connect_options_of(arguments.connection));
  JsonArray members;
  Table table({">ID", "KIND", "LINE"});
  for (const protocol::Member& member : survey.ensemble.members) {
    const bool leads = survey.leader == member.id;
    const std::string kind = member.observer ? "observer" : "voter";
    members.push_back(member_json(member, leads));
    table.add({text("{}", raw(member.id)), leads ? kind + ", leader" : kind, to_string(member)});
  }
  if (arguments.json) {
    print_json(members);
  } else if (survey.ensemble.members.empty()) {
    print_note("This is a standalone server, which has no members.");
  } else {
    print(table.str());
  }
}

void report(const MembersArguments& arguments, const char* key, ServerId id,
            const std::string& message) {
  if (arguments.json) {
    print_json(JsonObject{{key, raw(id)}});
  } else {
    print_line(message);
  }
}

// Nothing unless the leader has answered.
std::optional<bool> is_in_sync(const EnsembleStatus& survey, ServerId id) {
  const ServerRow* leader = survey.leader ? survey.member(*survey.leader) : nullptr;
  if (leader == nullptr || !leader->status) {
    return std::nullopt;
  }
  return id == survey.leader ||
         std::ranges::any_of(leader->status->peers, [id](const protocol::PeerStatus& peer) {
           return peer.id == id && peer.in_sync;
         });
}

// A voter that is not there raises the quorum, and brings nothing towards it.
void require_caught_up(const EnsembleStatus& survey, ServerId id) {
  const ServerRow* known = survey.member(id);
  const std::optional<bool> in_sync = is_in_sync(survey, id);
  if (survey.ensemble.members.empty() || (known != nullptr && known->votes) || in_sync == true) {
    return;
  }
  if (!survey.leader) {
    throw Failure(ExitCode::unavailable, "there is no leader. `covey status` shows who is missing");
  }
  if (!in_sync) {
    throw Failure(ExitCode::unavailable,
                  text("the leader, server {}, does not answer here, so it is not known whether "
                       "server {} has caught up. Run this on the leader's host, or use --force",
                       raw(*survey.leader), raw(id)));
  }
  throw Failure(ExitCode::conflict,
                text("server {} has not caught up with the leader. Start it with an empty data "
                     "directory and lines for the members and itself, and then add it. Or add it "
                     "with :observer for now, or use --force",
                     raw(id)));
}

void add_member(const MembersArguments& arguments) {
  const std::string_view given = trimmed(arguments.line);
  const std::string line = text(
      "{}{}", given.starts_with(protocol::kMemberPrefix) ? "" : protocol::kMemberPrefix, given);
  const auto member = protocol::parse_member(line);
  if (!member) {
    throw Failure(ExitCode::usage,
                  text("{} is not a line like server.4=db4:2888:3888, which may go on "
                       "with :observer and then with ;CLIENT_PORT",
                       printable(given)));
  }
  const ConnectOptions route = connect_options_of(arguments.connection);
  if (!arguments.force && !member->observer) {
    require_caught_up(probe_ensemble_quickly(route), member->id);
  }
  run_admin_call(route, {protocol::AddMember{timeout_ms(route), line, {}, arguments.force}});
  report(arguments, "added", member->id,
         text("Server {} is {}. Put this line in the zoo.cfg of every member: {}", raw(member->id),
              member->observer ? "an observer" : "a voter", line));
}

void remove_member(const MembersArguments& arguments) {
  const ConnectOptions route = connect_options_of(arguments.connection);
  const ServerId id{arguments.id};
  run_admin_call(route, {protocol::RemoveMember{timeout_ms(route), id}});
  report(arguments, "removed", id,
         text("Server {} is no longer a member. Stop it, and take its line out of every zoo.cfg.",
              raw(id)));
}

void move_leadership(const MembersArguments& arguments) {
  const ConnectOptions route = connect_options_of(arguments.connection);
  const ServerId id{arguments.id};
  const EnsembleStatus survey = probe_ensemble_quickly(route);
  if (const ServerRow* heir = survey.member(id);
      heir != nullptr && heir->votes && is_in_sync(survey, id) == false) {
    throw Failure(ExitCode::conflict,
                  text("server {} is not in sync with the leader. Start it, and wait until `covey "
                       "status` shows it healthy",
                       raw(id)));
  }
  run_admin_call(route, {protocol::TransferLeadership{timeout_ms(route), id}});
  report(arguments, "leader", id, text("Server {} leads.", raw(id)));
}

}  // namespace

Command members_command() {
  const auto arguments = std::make_shared<MembersArguments>();
  const auto id_argument = [&arguments](std::string help) {
    return required("ID",
                    {number(arguments->id, 0, std::numeric_limits<std::int32_t>::max()).store},
                    std::move(help));
  };
  const auto list = [arguments] { list_members(*arguments); };
  return {
      .name = "members",
      .summary = "List, add or remove members, or move the leadership",
      .arguments = {json_flag(arguments->json)},
      .connection = connection_arguments(arguments->connection),
      .notes =
          "A change needs a super user, or a server's own user (or root) on that server's\n"
          "host. Adding and removing need reconfigEnabled=true on every server.",
      .examples = {"covey members", "covey members add server.4=db4:2888:3888",
                   "covey members remove 2", "covey members lead 3"},
      .run = list,
      .subcommands =
          {
              {.name = "list", .summary = "List the members in force", .run = list},
              {.name = "add",
               .summary = "Add a member, or change the line of one",
               .arguments =
                   {required("LINE", into(arguments->line), "Its line, as in zoo.cfg"),
                    flag("--force", arguments->force,
                         "Even if the voter has not caught up, or runs at another address")},
               .notes = "First start the new server, with an empty data directory, its myid, and\n"
                        "lines for the members and itself.",
               .examples = {"covey members add server.4=db4:2888:3888",
                            "covey members add 'server.5=db5:2888:3888:observer;2181'"},
               .run = [arguments] { add_member(*arguments); }},
              {.name = "remove",
               .summary = "Remove a member, even the leader or one that is down",
               .arguments = {id_argument("The N of its server.N line")},
               .examples = {"covey members remove 2"},
               .run = [arguments] { remove_member(*arguments); }},
              {.name = "lead",
               .summary = "Move the leadership to a voter",
               .arguments = {id_argument("The voter that is to lead")},
               .examples = {"covey members lead 3"},
               .run = [arguments] { move_leadership(*arguments); }},
          },
  };
}

}  // namespace covey::cli
