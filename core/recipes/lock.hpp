#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/recipes/claim.hpp"
#include "core/recipes/hold.hpp"

namespace covey::recipes {

// A hold that has a place in the queue of each of its paths, and is granted once no conflicting
// node is ahead in any of them.
class Lock : public Hold {
 public:
  // `queues` are the parents of the nodes. Only a semaphore has permits.
  Lock(Jobs& jobs, std::string_view kind, std::string_view path, std::vector<std::string> queues,
       Role role, BytesView name, OnOutcome lost, std::int32_t permits = 0);
  Lock(Jobs& jobs, std::string_view kind, std::string_view path, Role role, BytesView name,
       OnOutcome lost)
      : Lock(jobs, kind, path, {std::string(path)}, role, name, std::move(lost)) {}

 protected:
  // Returns when claim() is held, or the job has stopped.
  virtual Task<> acquire();
  // This runs when a granted hold is closed or lost, before its nodes are deleted.
  virtual void on_ended() {}
  Claim& claim() { return claim_; }

 private:
  Task<> run() final;
  Task<> await_grant();
  [[nodiscard]] std::string_view timeout_hint() const final;

  Claim claim_;
};

}  // namespace covey::recipes
