#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace covey {

std::string_view trimmed(std::string_view subject);
std::string lower_case(std::string_view subject);
// Returns at least one part. Each part is trimmed.
std::vector<std::string_view> split(std::string_view subject, char separator);

// Returns nothing unless the whole text is a number that fits in Number.
template <typename Number>
std::optional<Number> parse_number(std::string_view digits, int base = 10) {
  Number number{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  return error == std::errc{} && end == digits.end() ? std::optional(number) : std::nullopt;
}

}  // namespace covey
