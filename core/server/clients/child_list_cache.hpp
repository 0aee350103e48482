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

  void write(const tree::Tree& tree, const tree::Node& node, Writer& out);

  void children_changed(BytesView path);
  // Call this when the whole tree is replaced.
  void clear() { cached_.clear(); }

 private:
  boost::unordered_flat_map<Bytes, Bytes, BytesHash, std::equal_to<>> cached_;
};

}  // namespace covey::server
