#pragma once

#include <cstddef>
#include <string>

#include "covey.h"

namespace covey::java {

// Returns a result's names in one string. Each is followed by a NUL, which no name contains.
inline std::string joined_names(const covey_result* result) {
  std::string names;
  const std::size_t count = covey_result_name_count(result);
  for (std::size_t index = 0; index < count; ++index) {
    names.append(covey_result_name(result, index)).push_back('\0');
  }
  return names;
}

}  // namespace covey::java
