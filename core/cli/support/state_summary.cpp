#include "core/cli/support/state_summary.hpp"

#include <algorithm>

#include "core/base/limits.hpp"

namespace covey::cli {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

StateSummary::StateSummary(const tree::State& state)
    : nodes(state.tree().size()),
      ephemerals(state.tree().ephemeral_count()),
      sessions(state.sessions().size()) {
  std::set<const char*> acls_seen;  // The tree stores each distinct ACL once.
  state.tree().for_each_node([&](const tree::Node& node) {
    containers += node.attributes().kind == tree::NodeKind::container ? 1 : 0;
    ttl_nodes += node.attributes().kind == tree::NodeKind::ttl ? 1 : 0;
    data_bytes += node.data_length();
    largest_data_bytes = std::max(largest_data_bytes, node.data_length());
    if (const tree::Acl acl = state.tree().acl_of(node);
        acls_seen.insert(acl.encoded.data()).second) {
      for (const protocol::AclEntry& entry : acl.entries()) {
        acl_schemes.emplace(entry.scheme);
      }
    }
  });
}

std::string StateSummary::str() const {
  return text("{} ({} ephemeral) and {}", counted(nodes, "node"), ephemerals,
              counted(sessions, "session"));
}

void StateSummary::add_to(JsonObject& object) const {
  object.insert({{"nodes", nodes},
                 {"ephemerals", ephemerals},
                 {"containers", containers},
                 {"ttl_nodes", ttl_nodes},
                 {"sessions", sessions},
                 {"data_bytes", data_bytes}});
}

std::vector<std::string> StateSummary::needed_settings() const {
  std::vector<std::string> notes;
  if (ttl_nodes > 0) {
    notes.emplace_back("there are TTL nodes, so the servers need extendedTypesEnabled=true");
  }
  if (largest_data_bytes > kDefaultMaxRequestBytes) {
    notes.push_back(text("a node holds {} bytes, so the servers need a jute.maxbuffer above that",
                         largest_data_bytes));
  }
  return notes;
}

}  // namespace covey::cli
