#include "core/tree/sorted_names.hpp"

#include <algorithm>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <iterator>

#include "core/base/codec.hpp"
#include "core/base/limits.hpp"

namespace covey::tree {
namespace {

constexpr std::size_t kMaxChunkBytes = 2 * kKiB;

std::size_t encoded_size(BytesView name) {
  return sizeof(std::int32_t) + name.size();
}

// A position among the names of a chunk.
struct ChunkCursor {
  BytesView chunk;
  std::size_t offset = 0;
  std::uint32_t index = 0;

  [[nodiscard]] bool at_end() const { return offset == chunk.size(); }
  [[nodiscard]] BytesView name() const {
    const char* const start = chunk.data() + offset;
    return {start + sizeof(std::int32_t),
            boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(start))};
  }
  void next() {
    offset += encoded_size(name());
    ++index;
  }
  // Moves to where `wanted` is or would be, and returns whether it is there.
  bool seek(BytesView wanted) {
    for (; !at_end(); next()) {
      if (const int order = name().compare(wanted); order >= 0) {
        return order == 0;
      }
    }
    return false;
  }
};

}  // namespace

Work SortedNames::insert(BytesView name) {
  const auto found = std::prev(chunks_.upper_bound(name));
  Chunk& chunk = found->second;
  if (ChunkCursor cursor{chunk.encoded}; !cursor.seek(name)) {
    chunk.encoded.insert(cursor.offset, encode(name));
    encoded_bytes_ += encoded_size(name);
    if (++chunk.count > 1 && chunk.encoded.size() > kMaxChunkBytes) {
      split(found);
    }
  }
  return cost_of_change(name);
}

Work SortedNames::erase(BytesView name) {
  const auto found = std::prev(chunks_.upper_bound(name));
  Chunk& chunk = found->second;
  if (ChunkCursor cursor{chunk.encoded}; cursor.seek(name)) {
    chunk.encoded.erase(cursor.offset, encoded_size(name));
    encoded_bytes_ -= encoded_size(name);
    if (--chunk.count == 0 && found != chunks_.begin()) {
      chunks_.erase(found);
    } else if (chunk.encoded.size() < chunk.encoded.capacity() / 8) {
      chunk.encoded.shrink_to_fit();
    }
  }
  return cost_of_change(name);
}

void SortedNames::split(Chunks::iterator full) {
  Chunk& lower = full->second;
  ChunkCursor cursor{lower.encoded};
  BytesView last_lower;
  for (; cursor.index < lower.count / 2; cursor.next()) {
    last_lower = cursor.name();
  }
  // The key is the shortest one that parts the two halves.
  const BytesView first_upper = cursor.name();
  const Bytes key(first_upper.begin(), std::ranges::mismatch(last_lower, first_upper).in2 + 1);
  chunks_.emplace_hint(std::next(full), key,
                       Chunk{lower.encoded.substr(cursor.offset), lower.count - cursor.index});
  lower.encoded.resize(cursor.offset);
  lower.encoded.shrink_to_fit();
  lower.count = cursor.index;
}

SortedNames::Page SortedNames::page(BytesView after, std::uint32_t max_names) const {
  Page page;
  const auto first = std::prev(chunks_.upper_bound(after));
  for (auto next = first; next != chunks_.end() && !page.has_more; ++next) {
    const Chunk& chunk = next->second;
    ChunkCursor begin{chunk.encoded};
    if (next == first && begin.seek(after)) {
      begin.next();
    }
    ChunkCursor end{chunk.encoded, chunk.encoded.size(), chunk.count};
    if (const std::uint32_t room = max_names - page.count; chunk.count - begin.index > room) {
      page.has_more = true;
      for (end = begin; end.index - begin.index < room;) {
        end.next();
      }
    }
    page.encoded.push_back(begin.chunk.substr(begin.offset, end.offset - begin.offset));
    page.count += end.index - begin.index;
    page.bytes += end.offset - begin.offset;
  }
  return page;
}

Work SortedNames::cost_of_change(BytesView name) const {
  const auto levels = static_cast<std::size_t>(std::bit_width(chunks_.size()));
  return cost::kLookup + cost::of(levels, 2 * cost::kVisit) + cost::of_bytes(2 * name.size());
}

}  // namespace covey::tree
