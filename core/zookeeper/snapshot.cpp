#include "core/zookeeper/snapshot.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/protocol/ensemble.hpp"

namespace covey::zookeeper {
namespace {

constexpr std::size_t kSealBytes = 13;
constexpr std::size_t kZxidTrailerBytes = sizeof(Zxid) + kSealBytes;
constexpr std::size_t kDigestTrailerBytes = kZxidTrailerBytes + kDigestBytes;

using Acls = std::map<AclKey, tree::Acl>;

void read_sessions(FileInput& input, Database& database) {
  for (auto left = input.read<std::int32_t>(); left > 0; --left) {
    const auto session = input.read<SavedSession>();
    database.session_timeouts[session.id] = session.timeout_ms;
  }
}

Acls read_acls(FileInput& input, Database& database) {
  Acls acls{{kOpenAclKey, {}}};
  for (auto left = input.read<std::int32_t>(); left > 0; --left) {
    const auto acl = input.read<SavedAcl>();
    acls[acl.key] = database.intern(acl.entries);
  }
  return acls;
}

Zxid read_nodes(FileInput& input, const Acls& acls, Database& database) {
  Zxid latest{};
  for (Bytes path; (path = input.read<BytesView>()) != kEndOfNodes;) {
    if (path.empty() != database.nodes().empty() || !(path.empty() || path.starts_with('/'))) {
      throw input.damage(text("the path {} is out of place", printable(path)));
    }
    const auto [data, key, stat] = input.read<SavedNode>();
    const auto acl = acls.find(key);
    database.put(path.empty() ? "/" : BytesView{path}, data,
                 acl == acls.end() ? std::nullopt : std::optional(acl->second), stat);
    if (path != protocol::kEnsemblePath) {  // That node's mzxid comes from the configuration.
      latest = std::max({latest, stat.mzxid, stat.pzxid});
    }
  }
  return latest;
}

void check_seal(FileInput& input) {
  const std::uint32_t expected = input.checksum();
  if (input.read<Seal>().checksum != expected) {
    throw input.damage("a checksum is wrong");
  }
}

// ZooKeeper's settings can turn off either trailer, so only their sizes tell them apart.
Zxid read_trailers(FileInput& input) {
  constexpr std::size_t kTooMany = kDigestTrailerBytes + kZxidTrailerBytes + 1;
  Zxid latest{};
  while (const std::size_t left = input.peek(kTooMany).size()) {
    if (left >= kTooMany) {
      throw input.damage("it goes on after its end");
    }
    // A new leader advances its zxid to the start of its epoch, which is not a transaction.
    if (const auto zxid = input.read<Zxid>(); counter_of(zxid) != 0) {
      latest = std::max(latest, zxid);
    }
    if (left >= kDigestTrailerBytes) {
      input.read<Digest>();
    }
    check_seal(input);
  }
  return latest;
}

}  // namespace

Zxid read_snapshot(FileInput& input, Database& database) {
  input.expect(kSnapshotHeader);
  read_sessions(input, database);
  const Acls acls = read_acls(input, database);
  const Zxid latest = read_nodes(input, acls, database);
  check_seal(input);
  return std::max(latest, read_trailers(input));
}

}  // namespace covey::zookeeper
