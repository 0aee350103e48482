#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/client/client.hpp"

namespace covey::client {

// Lists a subtree and deletes it from the leaves up, with many calls in flight, like ZooKeeper's
// ZKUtil.deleteRecursive. It is not atomic. Nodes that were deleted before a failure stay deleted,
// and a node that is created meanwhile causes not_empty.
class RecursiveDelete : public std::enable_shared_from_this<RecursiveDelete> {
 public:
  // Works like Client::submit. The caller can use it to add a fence to the writes.
  using Submit = std::function<void(const Operation&, Completion)>;

  // The root must have the version of `removal`, or nothing is deleted.
  RecursiveDelete(const op::Remove& removal, Submit submit, Completion done);

  // Call these during a turn. Either may call `done` before it returns.
  void start();
  void cancel();

 private:
  void advance();
  void send(const Operation& request, Completion then);
  void take_listing(std::size_t parent, const Reply& listing);
  void finish(Outcome outcome);

  std::int32_t version_;
  Submit submit_;
  Completion done_;
  std::vector<std::string> paths_;  // Each path comes after its parent.
  std::size_t listed_ = 0;
  std::size_t in_flight_ = 0;
  bool removing_ = false;
  Outcome failure_;
};

}  // namespace covey::client
