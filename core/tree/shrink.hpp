#pragma once

#include <cstddef>

namespace covey::tree {

// Gives back the memory of a hash table that has lost most of its elements. The table must halve
// again before the next rehash, so the cost for each erased element is constant.
template <typename Table>
void shrink_if_sparse(Table& table, std::size_t buckets_kept = 128) {
  if (table.bucket_count() > buckets_kept && table.size() < table.bucket_count() / 16) {
    table.rehash(2 * table.size());
  }
}

}  // namespace covey::tree
