#include "core/base/text.hpp"

#include <fmt/format.h>

namespace covey {

std::string text_from(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

std::string printable(std::string_view untrusted) {
  return fmt::format("{:?}", untrusted);
}

}  // namespace covey
