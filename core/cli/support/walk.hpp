#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "core/cli/support/connection.hpp"

namespace covey::cli {

struct WalkOptions {
  std::size_t max_depth = std::numeric_limits<std::size_t>::max();
  bool stats = true;  // If false, the nodes at max_depth are only named.
  bool data = false;
};

struct WalkedNode {
  std::string path;
  std::size_t depth = 0;
  bool is_last = true;  // Among its siblings.
  bool denied = false;  // By its ACL, so it has no stat or data, and its children are unknown.
  std::optional<protocol::Stat> stat;
  std::optional<Bytes> data;
};

// Visits `root` and its descendants: each parent before its children, and siblings in byte order.
// It is no snapshot, and skips nodes that vanish meanwhile. Throws if the root cannot be read.
void walk(BlockingClient& connection, const std::string& root, const WalkOptions& plan,
          const std::function<void(const WalkedNode&)>& visit);

}  // namespace covey::cli
