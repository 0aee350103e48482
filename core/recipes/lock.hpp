#pragma once

#include <cstdint>
#include <string_view>

#include "core/recipes/claim.hpp"
#include "core/recipes/hold.hpp"

namespace covey::recipes {

// A hold that is a place in a queue, and is granted once no conflicting node is ahead.
class Lock : public Hold {
 public:
  Lock(Jobs& jobs, std::string_view kind, std::string_view path, Role role, BytesView name,
       OnOutcome lost, std::int32_t permits = 0);

 protected:
  // Returns when claim() is held, or the job has stopped.
  virtual Task<> acquire();
  Task<> await_first_in_line(Claim& claim);
  Claim& claim() { return claim_; }

 private:
  Task<> run() final;
  [[nodiscard]] std::string_view timeout_hint() const final;

  Claim claim_;
};

}  // namespace covey::recipes
