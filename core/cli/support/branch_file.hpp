#pragma once

// The text that `covey dump` writes and `covey load` reads. docs/history.md describes it.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/client/history.hpp"

namespace covey::cli {

struct DumpedNode {
  std::optional<Bytes> data;
  protocol::CreateMode mode = protocol::CreateMode::persistent;
  Milliseconds ttl{0};
  std::vector<client::Acl> acl;  // This is empty unless the dump has ACLs.
  bool is_protected = false;     // The dump has no ACLs, and this node's was not open to all.
};

struct BranchFile {
  std::string root;
  // The key is what follows the root in the node's path, such as "/a/b". The root's is empty.
  std::map<std::string, DumpedNode> nodes;
};

std::string key_in_branch(std::string_view root, std::string_view path);
std::string path_in_branch(std::string_view root, std::string_view key);

inline bool is_open(const std::vector<client::Acl>& acl) {
  return acl == std::vector<client::Acl>{{protocol::permission::kAll, "world", "anyone"}};
}

// Prints the nodes, which must be sorted by path and have their ACLs. Ephemeral ones are left out.
void print_branch(std::string_view root, const std::vector<client::Change>& nodes, bool with_acls);
// Throws a Failure that names the line, unless the file is a whole dump.
BranchFile read_branch_file(const std::string& file);

}  // namespace covey::cli
