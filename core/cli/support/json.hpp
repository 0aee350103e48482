#pragma once

#include "core/admin/json.hpp"
#include "core/cli/support/output.hpp"

namespace covey::cli {

using admin::Json;

// With a newline, on standard output.
inline void print_json(const Json& json) {
  print(json.str());
  print("\n");
}

}  // namespace covey::cli
