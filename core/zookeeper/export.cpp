#include "core/zookeeper/export.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "core/base/text.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/zookeeper/file_input.hpp"
#include "core/zookeeper/snapshot.hpp"

namespace covey::zookeeper {
namespace {

// ZooKeeper would load any file whose name starts with "snapshot.", so the draft has another name.
constexpr const char* kDraftName = "export.draft";

class Output {
 public:
  explicit Output(storage::DraftFile& file) : file_(file) {}

  template <typename... Values>
  void write(const Values&... values) {
    Writer(buffer_).write(values...);
    if (buffer_.size() >= kMiB) {
      flush();
    }
  }

  void seal() {
    write(Seal{checksum_of(buffer_, checksum_)});
    flush();
  }

 private:
  void flush() {
    file_.append(buffer_);
    checksum_ = checksum_of(buffer_, checksum_);
    buffer_.clear();
  }

  storage::DraftFile& file_;
  Bytes buffer_;
  std::uint32_t checksum_ = kEmptyChecksum;
};

std::uint64_t owner_of(const tree::Attributes& attributes) {
  switch (attributes.kind) {
    case tree::NodeKind::container:
      // ZooKeeper would remove a recipe's parent even after it has been given data.
      return attributes.is_recipe_parent() ? 0 : kContainerMark;
    case tree::NodeKind::ttl: return kTtlMark | attributes.lifetime;
    default: return 0;
  }
}

StatPersisted stat_of(const tree::Attributes& attributes) {
  constexpr std::uint32_t kMostCreations = std::numeric_limits<std::int32_t>::max();
  return {
      .czxid = attributes.czxid,
      .mzxid = attributes.mzxid,
      .ctime = attributes.ctime,
      .mtime = attributes.mtime,
      .version = attributes.version,
      .children_created =
          static_cast<std::int32_t>(std::min(attributes.children_created, kMostCreations)),
      .aversion = attributes.aversion,
      .owner = owner_of(attributes),
      .pzxid = attributes.pzxid,
  };
}

void write_snapshot(const tree::Tree& tree, storage::DraftFile& file) {
  std::map<BytesView, AclKey> keys{{tree::Acl{}.encoded, kOpenAclKey}};
  std::vector<SavedAcl> acls;
  tree.for_each_node([&](const tree::Node& node) {
    const tree::Acl acl = tree.acl_of(node);
    if (const auto key = static_cast<AclKey>(keys.size());
        keys.try_emplace(acl.encoded, key).second) {
      acls.push_back({key, acl.entries()});
    }
  });

  Output output(file);
  output.write(kExportHeader, std::vector<SavedSession>{}, acls);
  tree.for_each_in_subtree(*tree.find("/"), [&](const tree::Node& node) {
    const AclKey acl = keys.at(tree.acl_of(node).encoded);
    const auto stat = stat_of(node.attributes());
    if (const Bytes path = node.path(); path == protocol::kEnsemblePath) {
      // A standalone ZooKeeper would serve the old member list, and Curator would move to those
      // servers.
      output.write(path, SavedNode{"", acl, {.aversion = stat.aversion}});
    } else {
      output.write(path == "/" ? "" : path, SavedNode{node.data(), acl, stat});
    }
  });
  output.write(kEndOfNodes);
  output.seal();
}

}  // namespace

Zxid write_zookeeper(const tree::State& state, const storage::Epochs& epochs, storage::Disk& disk) {
  check(state.tree().ephemeral_count() == 0, "sessions are dropped before an export");
  if (!disk.list().empty()) {
    throw storage::StorageError(text(
        "{} is not empty, and an export overwrites nothing. Move it aside first", disk.location()));
  }
  // A standalone ZooKeeper continues from the zxid in the snapshot's name, and an ensemble from
  // acceptedEpoch. A directory that was just restored or imported has no current epoch yet.
  const Epoch reached = epochs.current == Epoch{} ? epochs.accepted : epochs.current;
  const Zxid zxid = std::max(state.applied(), make_zxid(reached, 0));
  const Epoch current = epoch_of(zxid);

  storage::DraftFile draft(disk, kDraftName);
  try {
    write_snapshot(state.tree(), draft);
    draft.commit(text("snapshot.{:x}", raw(zxid)));
  } catch (const storage::StorageError&) {
    disk.remove(kDraftName);
    throw;
  }
  storage::write_atomically(disk, kAcceptedEpochName,
                            text("{}", raw(std::max(current, epochs.accepted))));
  storage::write_atomically(disk, kCurrentEpochName, text("{}", raw(current)));
  return zxid;
}

}  // namespace covey::zookeeper
