#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>

#include "core/base/codec.hpp"
#include "core/base/hash.hpp"
#include "core/tree/tree.hpp"

namespace covey::server {

// Caches the encoded child names of large parents until they change. After each change, all the
// watchers of a parent list it at once. The cache is never larger than the tree's own names.
class ChildListCache {
 public:
  static constexpr std::size_t kMinCachedChildren = 256;

  // Writes the names of the node's children, as a get_children reply has them.
  void write(const tree::Tree& tree, const tree::Node& node, Writer& out) {
    const auto encode_names = [&](Writer to) {
      to.write(node.child_count());
      tree.for_each_child(node, [&to](const tree::Node& child) { to.write(child.name()); });
    };
    if (node.child_count() < kMinCachedChildren) {
      encode_names(out);
      return;
    }
    const auto [cached, is_new] = cached_.try_emplace(node.path());
    if (is_new) {
      encode_names(Writer(cached->second));
    }
    out.write_raw(cached->second);
  }

  void children_changed(BytesView path) {
    if (!cached_.empty()) {
      cached_.erase(path);
    }
  }
  // Call this when the whole tree is replaced.
  void clear() { cached_.clear(); }

 private:
  boost::unordered_flat_map<Bytes, Bytes, BytesHash, std::equal_to<>> cached_;
};

}  // namespace covey::server
