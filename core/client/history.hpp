#pragma once

// What a client reads from the history. Paths are relative to the chroot.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/codec.hpp"
#include "core/client/options.hpp"
#include "core/protocol/history.hpp"

namespace covey::client {

struct Change {
  protocol::ChangeType type;
  std::string path;
  std::optional<Bytes> data;  // Only a creation and a change of data have this.
  protocol::Stat stat{};      // This is the Stat after the change. A deletion has none.
  std::vector<Acl> acl;       // A creation and a change of ACL have this, if it was asked for.
  // These two are known only for a creation that comes from the history.
  protocol::CreateMode mode = protocol::CreateMode::persistent;
  Milliseconds ttl{0};
};

// The changes that one transaction made to a branch.
struct Batch {
  Zxid zxid{};
  WallTime time{};
  protocol::Cause cause{};
  SessionId session{};
  std::vector<Acl> caller;  // The identities of the client that wrote, without permissions.
  std::vector<Change> changes;
  // The batch is no transaction, but the whole branch as of `zxid`. Each node is a creation.
  bool is_state = false;
};

struct History {
  std::vector<Batch> batches;
  protocol::HistorySummary summary;

  // Whether a request that asked for a watch has set one with this page.
  [[nodiscard]] bool sets_watch() const {
    return batches.empty() && summary.status == protocol::HistoryStatus::complete;
  }
};

Change change_of(const protocol::ChangeItem& item, std::string_view chroot = {});
// Reads the reply to read_history or read_snapshot. It fails `body` if the reply is malformed.
History read_history(Reader& body, std::string_view chroot);

}  // namespace covey::client
