#pragma once

#include <boost/circular_buffer.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <list>

#include "core/base/hash.hpp"
#include "core/server/clients/watches.hpp"

namespace covey::server {

// Remembers which transactions last changed each branch that has a reader, so that the reader of a
// quiet branch need not search a busy log. It is only a cache, and a branch may be missing.
class BranchIndex {
 public:
  BranchIndex(Context& context, const Watches& watches) : context_(context), watches_(watches) {}

  // Returns the latest zxid that is known to follow `after` with no change to the branch between
  // the two. It also begins to index the branch.
  Zxid skip_unchanged(BytesView branch, Zxid after);
  [[nodiscard]] bool empty() const { return branches_.empty(); }
  // Records that the transaction after `previous` has changed the branch.
  void add_change(BytesView branch, Zxid previous);
  void clear();
  // Drops the branches that are neither read nor watched.
  void end_turn();

 private:
  struct Branch {
    Bytes path;
    Zxid since;                            // All the changes after this zxid are known.
    boost::circular_buffer<Zxid> changes;  // Each is the zxid before a change.
    Instant expiry;
  };

  void renew(std::list<Branch>::iterator branch);

  Context& context_;
  const Watches& watches_;
  std::list<Branch> branches_;  // They are in the order of their expiry.
  boost::unordered_flat_map<BytesView, std::list<Branch>::iterator, BytesHash> by_path_;
  std::size_t bytes_ = 0;
};

}  // namespace covey::server
