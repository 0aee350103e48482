#pragma once

// Parsers for one property's value. Their ConfigError names the place, the key and the fix.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/config/properties.hpp"

namespace covey::config {

// The value may be a secret, so the message does not repeat it unless `problem` does.
[[noreturn]] void reject(const Property& property, std::string_view problem);
// Says "KEY must be WANTED, not VALUE". Use it only for a value that is not a secret.
[[noreturn]] void reject_value(const Property& property, std::string_view wanted);

// Accepts decimal, or hexadecimal after 0x.
std::optional<std::int64_t> parse_number(std::string_view digits, std::int64_t least,
                                         std::int64_t most);

inline constexpr std::int64_t kLargestInt = 0x7FFF'FFFF;

std::int64_t number_of(const Property& property, std::int64_t least,
                       std::int64_t most = kLargestInt);
bool flag_of(const Property& property);
// Refuses quotes and a trailing comment, which would silently become part of a name.
const std::string& name_of(const Property& property);

}  // namespace covey::config
