#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace covey {

using Bytes = std::string;
using BytesView = std::string_view;

// A znode's data. Null and empty are different values.
using DataView = std::optional<BytesView>;

}  // namespace covey
