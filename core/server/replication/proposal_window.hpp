#pragma once

#include <cstddef>
#include <deque>
#include <utility>

#include "core/base/ids.hpp"
#include "core/base/work.hpp"

namespace covey::server {

// Bounds the transactions that the leader has decided and not yet applied. That keeps the overlay
// small, and bounds what a new transaction waits behind. A transaction counts as the work of
// deciding it, which is close to the work of applying it, plus the work of replicating its bytes.
class ProposalWindow {
 public:
  explicit ProposalWindow(Work slice_work) : limit_(kSlices * slice_work) {}

  [[nodiscard]] bool is_full() const { return total_ >= limit_; }

  // Counts a transaction of the open batch.
  void add(Work deciding, std::size_t bytes) {
    const Work work = deciding + cost::of(bytes, kReplicatingOneByte);
    unproposed_ += work;
    total_ += work;
  }
  // The open batch has become the entry that ends at `last`.
  void proposed(Zxid last) {
    if (unproposed_ > Work{}) {
      entries_.emplace_back(last, std::exchange(unproposed_, {}));
    }
  }
  void applied(Zxid zxid) {
    for (; !entries_.empty() && entries_.front().first <= zxid; entries_.pop_front()) {
      total_ -= entries_.front().second;
    }
  }

 private:
  // By default the window holds about 8 MiB, or some 25,000 small writes. That keeps the leader
  // busy while a commit takes tens of milliseconds.
  static constexpr int kSlices = 16;
  static constexpr Work kReplicatingOneByte{3};

  Work limit_;
  Work total_{};
  Work unproposed_{};
  std::deque<std::pair<Zxid, Work>> entries_;
};

}  // namespace covey::server
