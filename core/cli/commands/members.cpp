#include <limits>

#include "core/cli/commands/commands.hpp"
#include "core/cli/support/table.hpp"

namespace covey::cli {
namespace {

struct MembersArguments : ClientArguments {
  bool force = false;
  std::string line;
  std::uint32_t id = 0;
};

Json member_json(const protocol::Member& member, bool leads) {
  const auto client = admin::client_address(member);
  return JsonObject{{"id", raw(member.id)},
                    {"voter", !member.observer},
                    {"leader", leads},
                    {"quorum_address", to_string(member.quorum)},
                    {"client_address", client ? Json(to_string(*client)) : Json()},
                    {"line", to_string(member)}};
}

void list_members(const MembersArguments& given) {
  const admin::EnsembleStatus ensemble = admin_client_of(given.connection).quick_status();
  JsonArray members;
  Table table({">ID", "KIND", "LINE"});
  for (const protocol::Member& member : ensemble.config.members) {
    const bool leads = ensemble.leader == member.id;
    const std::string kind = member.observer ? "observer" : "voter";
    members.push_back(member_json(member, leads));
    table.add({text("{}", raw(member.id)), leads ? kind + ", leader" : kind, to_string(member)});
  }
  if (given.json) {
    print_json(members);
  } else if (ensemble.config.members.empty()) {
    print_note("This is a standalone server, which has no members.");
  } else {
    print(table.str());
  }
}

void add_member(const MembersArguments& given) {
  const std::string_view typed = trimmed(given.line);
  const std::string line = text(
      "{}{}", typed.starts_with(protocol::kMemberPrefix) ? "" : protocol::kMemberPrefix, typed);
  const auto member = protocol::parse_member(line);
  if (!member) {
    throw Failure(ExitCode::usage, text("{} is not a line like server.4=db4:2888:3888. The line "
                                        "may continue with :observer, and then with ;CLIENT_PORT",
                                        printable(typed)));
  }
  admin_client_of(given.connection).add_member(line, given.force);
  print_result(given.json, JsonObject{{"added", raw(member->id)}},
               text("Server {} is {}. Put this line in the zoo.cfg of every member: {}",
                    raw(member->id), member->observer ? "an observer" : "a voter", line));
}

void remove_member(const MembersArguments& given) {
  admin_client_of(given.connection).remove_member(ServerId{given.id});
  print_result(
      given.json, JsonObject{{"removed", given.id}},
      text("Server {} is no longer a member. Stop it, and take its line out of every zoo.cfg.",
           given.id));
}

void transfer_leadership(const MembersArguments& given) {
  admin_client_of(given.connection).transfer_leadership(ServerId{given.id});
  print_result(given.json, JsonObject{{"leader", given.id}}, text("Server {} leads.", given.id));
}

}  // namespace

Command members_command() {
  const auto given = std::make_shared<MembersArguments>();
  const auto id_argument = [&given](std::string help) {
    return required("ID", {number(given->id, 0, std::numeric_limits<std::int32_t>::max()).store},
                    std::move(help));
  };
  const auto list = [given] { list_members(*given); };
  return {
      .name = "members",
      .summary = "List, add or remove members, or move the leadership",
      .arguments = {json_flag(given->json)},
      .connection = connection_arguments(given->connection),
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
                   {required("LINE", into(given->line), "Its line, as in zoo.cfg"),
                    flag("--force", given->force,
                         "Even if the voter has not caught up, or runs at another address")},
               .notes = "First start the new server, with an empty data directory, its myid, and\n"
                        "lines for the members and itself.",
               .examples = {"covey members add server.4=db4:2888:3888",
                            "covey members add 'server.5=db5:2888:3888:observer;2181'"},
               .run = [given] { add_member(*given); }},
              {.name = "remove",
               .summary = "Remove a member, even the leader or one that is down",
               .arguments = {id_argument("The N of its server.N line")},
               .examples = {"covey members remove 2"},
               .run = [given] { remove_member(*given); }},
              {.name = "lead",
               .summary = "Move the leadership to a voter",
               .arguments = {id_argument("The voter that is to lead")},
               .examples = {"covey members lead 3"},
               .run = [given] { transfer_leadership(*given); }},
          },
  };
}

}  // namespace covey::cli
