#include "core/zookeeper/conversion.hpp"

#include <random>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/text.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/protocol/handshake.hpp"
#include "core/protocol/path.hpp"
#include "core/storage/block.hpp"
#include "core/tree/quota.hpp"
#include "core/tree/snapshot.hpp"

namespace covey::zookeeper {
namespace {

using tree::NodeKind;

constexpr BytesView kQuotas = "/zookeeper/quota";

tree::Attributes attributes_of(const StatPersisted& stat) {
  const NodeKind kind = kind_of(stat.owner);
  return {
      .czxid = stat.czxid,
      .mzxid = stat.mzxid,
      .pzxid = stat.pzxid,
      .ctime = stat.ctime,
      .mtime = stat.mtime,
      .lifetime = kind == NodeKind::ephemeral ? stat.owner : stat.owner & kTtlBits,
      .version = stat.version,
      .aversion = stat.aversion,
      .children_created = static_cast<std::uint32_t>(stat.children_created),
      .kind = kind,
  };
}

// Empties /zookeeper/config, since the new cluster's first leader writes its own members there.
// Data that dates from ZooKeeper 3.4 lacks the node.
void clear_members(Database& database) {
  const std::vector read_only{protocol::AclEntry{protocol::permission::kRead, "world", "anyone"}};
  const Database::Node* old = database.find(protocol::kEnsemblePath);
  database.put(protocol::kEnsemblePath, "", old != nullptr ? old->acl : database.intern(read_only),
               {.aversion = old != nullptr ? old->stat.aversion : -1});
}

// Returns why Covey cannot hold the node, worded to follow its path, or nothing if Covey can.
std::optional<std::string_view> problem_with(const Database::Node& node, Database& database) {
  if (const auto problem = protocol::path_problem(node.path)) {
    return problem;
  }
  if (!node.acl) {
    return "has an ACL that is in neither the snapshot nor the log";
  }
  const Database::Node* parent = database.find(protocol::parent_of(node.path));
  if (parent == nullptr) {
    return "has no parent";
  }
  if (kind_of(parent->stat.owner) == NodeKind::ephemeral) {
    return "has an ephemeral parent";
  }
  return std::nullopt;
}

void check_nodes(Database& database, const std::string& source) {
  const auto refusal = [&source](BytesView path, std::string_view problem) {
    return storage::DamageError(text("in {}, the node {} {}", source, printable(path), problem));
  };
  for (const BytesView path : {BytesView{"/"}, protocol::parent_of(kQuotas), kQuotas}) {
    const Database::Node* node = database.find(path);
    if (node == nullptr || node->stat.owner != 0) {
      throw refusal(path, "is missing or not persistent");
    }
  }
  for (const Database::Node& node : database.nodes()) {
    if (const auto problem = problem_with(node, database)) {
      throw refusal(node.path, *problem);
    }
  }
}

}  // namespace

std::unique_ptr<tree::State> to_state(Database& database, Zxid last, const std::string& source,
                                      std::vector<std::string>& notes) {
  database.session_timeouts.erase(SessionId{});
  for (const SessionId owner : database.dead_owners()) {  // ZooKeeper also does this at start.
    notes.push_back(
        text("the ephemeral nodes of session {:#x}, which had ended, were dropped", raw(owner)));
    database.close_session(owner, last);
  }
  check_nodes(database, source);
  clear_members(database);

  tree::SnapshotDecoder decoder(last);
  for (const auto& [session, timeout_ms] : database.session_timeouts) {
    decoder.add_session(session, {.password = password_of(session), .timeout_ms = timeout_ms});
  }
  for (const Database::Node& node : database.nodes()) {
    decoder.add_node(node.path, node.data, *node.acl, attributes_of(node.stat));
  }
  // Quota usage is counted again, because a snapshot's figures are fuzzy and the log has none.
  for (const Database::Node& node : database.nodes()) {
    tree::initialize_quota_stats(decoder.tree(), node.path);
  }
  auto state = std::move(decoder).finish();
  check(state != nullptr, "nodes that all have a parent make a tree");
  return state;
}

// The password is the first bytes of a java.util.Random, whose documentation gives the generator.
Bytes password_of(SessionId session) {
  constexpr std::uint64_t kSecret = 0xB341'5C00;
  constexpr std::uint64_t kMultiplier = 0x5'DEEC'E66D;
  std::linear_congruential_engine<std::uint64_t, kMultiplier, 11, std::uint64_t{1} << 48U> random(
      raw(session) ^ kSecret ^ kMultiplier);
  Bytes password;
  while (password.size() < protocol::kPasswordBytes) {
    const auto bits = static_cast<std::uint32_t>(random() >> 16U);
    // Java takes the lowest byte first.
    Writer(password).write(boost::endian::endian_reverse(bits));
  }
  return password;
}

}  // namespace covey::zookeeper
