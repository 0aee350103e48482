#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string_view>

#include "core/client/status.hpp"

namespace covey::client {

inline void PrintTo(Status status, std::ostream* out) {
  *out << name_of(status);
}

// Whether the outcome has this status, and these words in its detail.
inline testing::AssertionResult is(const Outcome& outcome, Status status,
                                   std::string_view words = {}) {
  if (outcome.status == status && outcome.detail.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << name_of(outcome.status) << ": " << outcome.detail;
}

inline testing::AssertionResult is_ok(const Outcome& outcome) {
  return is(outcome, Status::ok);
}

}  // namespace covey::client
