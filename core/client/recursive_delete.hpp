#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/client/client.hpp"

namespace covey::client {

// Lists a branch and deletes it from the leaves up, with many calls in flight. It is not atomic:
// what went before a failure stays deleted, and a node made meanwhile gives not_empty.
class RecursiveDelete : public std::enable_shared_from_this<RecursiveDelete> {
 public:
  // As Client::submit. It is where a caller adds a fence to the writes.
  using Submit = std::function<void(const Operation&, Completion)>;

  // The root must have the version of `removal`, or nothing is deleted.
  RecursiveDelete(const op::Remove& removal, Submit submit, Completion done);

  // During a turn. `done` may run inside either.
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
  std::vector<std::string> paths_;  // Each comes after its parent.
  std::size_t listed_ = 0;
  std::size_t in_flight_ = 0;
  bool removing_ = false;
  Outcome failure_;
};

}  // namespace covey::client
