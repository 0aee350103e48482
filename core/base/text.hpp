#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace covey {

std::string text_from(fmt::string_view format, fmt::format_args arguments);

// Works like fmt::format, but the formatting code is compiled once instead of in every file.
template <typename... Arguments>
std::string text(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return text_from(format, fmt::make_format_args(arguments...));
}

// Quotes and escapes untrusted bytes, so that they stay text in a log line or a message.
std::string printable(std::string_view untrusted);

}  // namespace covey
