#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "core/base/byte_queue.hpp"

namespace covey::server {

// Lends buffers to the connections that are in use. An idle connection then keeps almost no memory,
// and a busy one does not allocate in each turn.
class BufferPool {
 public:
  // A queue keeps a buffer of up to this size for itself.
  static constexpr std::size_t kKeptBytes = kKiB;
  static constexpr std::size_t kMaxSpareBytes = 8 * kMiB;

  // Call this before appending. It does nothing if the queue has a buffer.
  void lend(ByteQueue& queue) {
    if (queue.back().capacity() <= Bytes{}.capacity() && queue.empty() && !spare_.empty()) {
      spare_bytes_ -= spare_.back().capacity();
      queue.back() = std::move(spare_.back());
      spare_.pop_back();
    }
  }

  // Call this after consuming. It does nothing unless the queue is empty.
  void take_back(ByteQueue& queue) {
    if (queue.empty() && queue.back().capacity() > kKeptBytes) {
      Bytes buffer;
      buffer.swap(queue.back());
      if (spare_bytes_ + buffer.capacity() <= kMaxSpareBytes) {
        spare_bytes_ += buffer.capacity();
        spare_.push_back(std::move(buffer));
      }
    }
  }

 private:
  std::vector<Bytes> spare_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace covey::server
