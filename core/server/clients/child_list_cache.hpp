#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>

#include "core/base/codec.hpp"
#include "core/base/hash.hpp"
#include "core/tree/tree.hpp"

namespace covey::server {

// Keeps the encoded names of large directories until they change, because after each change all
// the watchers of a directory list it at once. It never holds more than the tree's own names.
class ChildListCache {
 public:
  static constexpr std::size_t kMinCachedChildren = 256;

  void write(const tree::Tree& tree, const tree::Node& node, Writer& out);

  void children_changed(BytesView path);
  // When the whole tree is replaced.
  void clear() { cached_.clear(); }

 private:
  boost::unordered_flat_map<Bytes, Bytes, BytesHash, std::equal_to<>> cached_;
};

}  // namespace covey::server
