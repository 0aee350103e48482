#include <algorithm>
#include <array>
#include <memory>

#include "core/base/crypto.hpp"
#include "core/cli/commands/commands.hpp"
#include "core/cli/support/exit.hpp"
#include "core/cli/support/input.hpp"
#include "core/cli/support/output.hpp"
#include "core/cli/support/znodes.hpp"

namespace covey::cli {
namespace {

namespace permission = protocol::permission;
using client::Acl;

constexpr std::string_view kLetters = "cdrwa";
constexpr std::array kPermissions{permission::kCreate, permission::kDelete, permission::kRead,
                                  permission::kWrite, permission::kAdmin};

struct AclArguments : ZnodeArguments {
  std::vector<std::string> entries;
  std::optional<std::int32_t> version;
  bool yes = false;
};

Acl parse_entry(std::string_view entry) {
  const std::size_t first = entry.find(':');
  const std::size_t last = entry.rfind(':');
  const std::string_view letters = entry.substr(last + 1);
  if (first == last || letters.find_first_not_of(kLetters) != std::string_view::npos) {
    throw Failure(ExitCode::usage,
                  text("{} is not SCHEME:ID:PERMISSIONS with letters from {}, such as "
                       "world:anyone:r",
                       printable(entry), kLetters));
  }
  Acl acl{0, std::string(entry.substr(0, first)),
          std::string(entry.substr(first + 1, last - first - 1))};
  // Servers take a password there too, which locks everyone out and shows it to readers.
  constexpr std::size_t kHashSize = 28;
  if (acl.scheme == "digest" &&
      (acl.id.size() - acl.id.find(':') != kHashSize + 1 || !acl.id.ends_with('='))) {
    throw Failure(ExitCode::usage,
                  "a digest entry takes USER:HASH, which `covey acl digest` prints");
  }
  for (const char letter : letters) {
    acl.permissions |= kPermissions.at(kLetters.find(letter));
  }
  return acl;
}

std::string letters_of(const Acl& acl) {
  std::string letters;
  for (std::size_t i = 0; i < kLetters.size(); ++i) {
    letters.append((acl.permissions & kPermissions.at(i)) != 0 ? 1 : 0, kLetters[i]);
  }
  return letters;
}

void show(const AclArguments& given) {
  const client::Reply reply = BlockingClient(given.connection).call(client::op::GetAcl{given.path});
  Json entries = Json::array();
  for (const Acl& acl : reply.acl) {
    if (!given.json) {
      print_line(text("{}:{}:{}", acl.scheme, acl.id, letters_of(acl)));
    }
    entries.push(
        Json::object({{"scheme", acl.scheme}, {"id", acl.id}, {"permissions", letters_of(acl)}}));
  }
  if (given.json) {
    print_json(
        Json::object({{"path", given.path}, {"stat", json_of(reply.stat)}, {"acl", entries}}));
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
    print_json(Json::object({{"path", given.path}, {"stat", json_of(reply.stat)}}));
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
  if (given.json) {
    print_json(Json::object({{"id", id}}));
  } else {
    print_line(id);
  }
}

}  // namespace

std::vector<Acl> parse_acl(std::span<const std::string> entries) {
  std::vector<Acl> acl;
  for (const std::string_view word : entries) {
    // ZooKeeper's client puts commas between entries, but a certificate's subject has its own.
    for (const std::string_view entry :
         word.starts_with("x509:") ? std::vector{word} : split(word, ',')) {
      acl.push_back(parse_entry(entry));
    }
  }
  return acl;
}

Command acl_command() {
  const auto given = std::make_shared<AclArguments>();
  const Argument path = required("PATH", into(given->path), "The node");
  const std::string entries =
      "An entry is SCHEME:ID:PERMISSIONS. The permissions are c and d, to create and delete\n"
      "children, r and w, to read and write, and a, to change the ACL. Children inherit "
      "nothing.\n\n"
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
