#include "core/cli/commands/commands.hpp"
#include "core/cli/support/history.hpp"

namespace covey::cli {
namespace {

struct ForgetArguments : ClientArguments {
  std::optional<Zxid> through;
  bool yes = false;
};

void forget(const ForgetArguments& given) {
  const std::string through = hex_of(given.through.value());
  confirm(text("Erase the history of {} up to zxid {}, for every branch", given.connection.servers,
               through),
          given.yes);
  admin_client_of(given.connection).forget_history(given.through.value());
  print_result(
      given.json, JsonObject{{"forgotten", through}},
      text("No client can read the history up to zxid {} any more. Each server now takes a "
           "snapshot, and removes its older files. Backups are not changed.",
           through));
}

}  // namespace

Command forget_command() {
  const auto given = std::make_shared<ForgetArguments>();
  return {
      .name = "forget",
      .summary = "Erase the history up to a zxid, as after a secret was written by mistake",
      .arguments = {required("ZXID", into(given->through),
                             "The change that replaced or deleted the secret"),
                    yes_flag(given->yes), json_flag(given->json)},
      .connection = connection_arguments(given->connection),
      .notes =
          "Servers remove whole files, so later history may go too. It needs a super user, or a\n"
          "server's own user (or root) on that server's host.",
      .examples = {"covey forget 0x100000042 --yes"},
      .run = [given] { forget(*given); },
  };
}

}  // namespace covey::cli
