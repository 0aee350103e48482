#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/work.hpp"

namespace covey::tree {

// A set of names that are not empty, in byte order. It keeps them in small chunks, encoded as a
// reply has them. A change therefore costs a logarithm, and a listing is a few large copies.
class SortedNames {
 public:
  // A page is valid until the set changes.
  struct Page {
    std::vector<BytesView> encoded;  // The names are the concatenation of these.
    std::uint32_t count = 0;
    std::size_t bytes = 0;
    bool has_more = false;
  };

  // These two do nothing if the set already is as they would make it. They return their cost.
  Work insert(BytesView name);
  Work erase(BytesView name);

  [[nodiscard]] std::size_t encoded_bytes() const { return encoded_bytes_; }
  [[nodiscard]] Page page(BytesView after = {}, std::uint32_t max_names = kAllNames) const;

 private:
  static constexpr std::uint32_t kAllNames = std::numeric_limits<std::uint32_t>::max();

  struct Chunk {
    Bytes encoded;
    std::uint32_t count = 0;
  };
  // A name belongs to the last chunk whose key does not exceed it. The first chunk has the empty
  // key, and only that chunk may be empty.
  using Chunks = std::map<Bytes, Chunk, std::less<>>;

  void split(Chunks::iterator full);
  [[nodiscard]] Work cost_of_change(BytesView name) const;

  Chunks chunks_{{Bytes{}, Chunk{}}};
  std::size_t encoded_bytes_ = 0;
};

}  // namespace covey::tree
