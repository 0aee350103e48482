#include <algorithm>

#include "core/base/crypto.hpp"
#include "core/cli/commands/commands.hpp"
#include "core/cli/support/znodes.hpp"

namespace covey::cli {
namespace {

namespace permission = protocol::permission;
using client::Acl;

struct AclArguments : ZnodeArguments {
  std::vector<std::string> entries;
  std::optional<std::int32_t> version;
  bool yes = false;
};

void show(const AclArguments& given) {
  const client::Reply reply = BlockingClient(given.connection).call(client::op::GetAcl{given.path});
  JsonObject node = node_json(given.path, reply.stat);
  JsonArray& entries = node["acl"].emplace_array();
  for (const auto& [permissions, scheme, id] : reply.acl) {
    if (!given.json) {
      print_line(text("{}:{}:{}", scheme, id, letters_of(permissions)));
    }
    entries.push_back(
        JsonObject{{"scheme", scheme}, {"id", id}, {"permissions", letters_of(permissions)}});
  }
  if (given.json) {
    print_json(node);
  }
}

void replace(const AclArguments& given) {
  const std::vector<Acl> acl = parse_acl(given.entries);
  if (std::ranges::none_of(
          acl, [](const Acl& entry) { return (entry.permissions & permission::kAdmin) != 0; })) {
    confirm(text("Give nobody the permission a, so that only a super user can change the ACL of {} "
                 "again",
                 printable(given.path)),
            given.yes);
  }
  const client::op::SetAcl request{given.path, acl, given.version.value_or(protocol::kAnyVersion)};
  const client::Reply reply = BlockingClient(given.connection).call(request);
  if (given.json) {
    print_json(node_json(given.path, reply.stat));
  }
}

void show_digest(const AclArguments& given) {
  const auto logins = connect_options_of(given.connection).options.credentials;
  const auto login = std::ranges::find(logins, "digest", &client::Credential::scheme);
  if (login == logins.end()) {
    throw Failure(ExitCode::usage, "give USER:PASSWORD in COVEY_DIGEST, or with --digest-file");
  }
  const BytesView secret = login->secret;
  const std::string id = text("{}:{}", secret.substr(0, secret.find(':')), base64(sha1(secret)));
  print_result(given.json, JsonObject{{"id", id}}, id);
}

}  // namespace

Command acl_command() {
  const auto given = std::make_shared<AclArguments>();
  const Argument path = required("PATH", into(given->path), "The node");
  const std::string entries =
      "An entry is SCHEME:ID:PERMISSIONS. The permissions are c and d, to create and delete\n"
      "children, r and w, to read and write, and a, to change the ACL.\n"
      "Children inherit nothing.\n\n"
      "  world:anyone:r      ip:10.0.0.0/24:rw       sasl:ann:cdrwa\n"
      "  digest:ann:HASH:rw  x509:CN=ann,O=Shop:rw   auth::cdrwa (whoever you are logged in as)";
  const std::string set_example =
      "COVEY_DIGEST=ann:secret covey acl set /config auth::cdrwa world:anyone:r";
  return {
      .name = "acl",
      .summary = "Show or change who may do what to a node",
      .arguments = {optional("PATH", into(given->path), "Short for `get PATH`"),
                    json_flag(given->json)},
      .connection = connection_arguments(given->connection),
      .notes = entries,
      .examples = {"covey acl get /config", set_example},
      .run =
          [given] {
            if (given->path.empty()) {
              throw Failure(ExitCode::usage,
                            "A path or a command is required\nSee `covey acl --help`.");
            }
            show(*given);
          },
      .subcommands =
          {
              {.name = "get",
               .summary = "Print a node's ACL, one entry to a line",
               .arguments = {path},
               .examples = {"covey acl get /config"},
               .run = [given] { show(*given); }},
              {.name = "set",
               .summary = "Replace a node's ACL",
               .arguments = {path, required("ENTRY", into(given->entries), "The new entries"),
                             version_option(given->version, "Only if the node has this aversion"),
                             yes_flag(given->yes)},
               .notes = entries,
               .examples = {set_example},
               .run = [given] { replace(*given); }},
              {.name = "digest",
               .summary = "Print USER:HASH for a digest entry or a super user, without connecting",
               .examples = {"covey acl digest --digest-file ann.login"},
               .run = [given] { show_digest(*given); }},
          },
  };
}

}  // namespace covey::cli
