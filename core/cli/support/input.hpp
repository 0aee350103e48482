#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/bytes.hpp"

namespace covey::cli {

// Nothing if the variable is unset or empty.
std::optional<std::string> from_environment(const char* name);

// A whole file, or standard input for "-". It stops reading, and throws, past the limit.
Bytes read_input(const std::string& file, std::size_t limit);

// Returns only if `assume_yes` is set, or someone at a terminal answers yes to "ACTION?". Write the
// action as "Delete /jobs and the 3 nodes below it".
void confirm(std::string_view action, bool assume_yes);

}  // namespace covey::cli
