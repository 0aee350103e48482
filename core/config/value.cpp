#include "core/config/value.hpp"

#include "core/base/parse.hpp"
#include "core/base/text.hpp"

namespace covey::config {
namespace {

bool has_comment(std::string_view value) {
  return value.find(" #") != std::string_view::npos || value.find("\t#") != std::string_view::npos;
}

}  // namespace

void reject(const Property& property, std::string_view problem) {
  throw ConfigError(text("{}: {} {}", property.origin, printable(property.key), problem));
}

void reject_value(const Property& property, std::string_view wanted) {
  reject(property, text("must be {}, not {}.{}", wanted, printable(property.value),
                        has_comment(property.value) ? " Put the comment on its own line." : ""));
}

std::optional<std::int64_t> parse_number(std::string_view digits, std::int64_t least,
                                         std::int64_t most) {
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  if (hexadecimal) {
    digits.remove_prefix(2);
  } else if (digits.starts_with('+')) {
    digits.remove_prefix(1);
  }
  const auto number = covey::parse_number<std::int64_t>(digits, hexadecimal ? 16 : 10);
  return number >= least && number <= most ? number : std::nullopt;
}

std::int64_t number_of(const Property& property, std::int64_t least, std::int64_t most) {
  if (const auto number = parse_number(property.value, least, most)) {
    return *number;
  }
  reject_value(property, text("a whole number from {} to {}", least, most));
}

bool flag_of(const Property& property) {
  const std::string value = lower_case(property.value);
  if (value == "true" || value == "yes") {
    return true;
  }
  if (value == "false" || value == "no") {
    return false;
  }
  reject_value(property, "true or false");
}

const std::string& name_of(const Property& property) {
  const std::string& value = property.value;
  if (value.empty()) {
    reject(property, "is empty. Give it a value, or remove the line.");
  }
  if (value.starts_with('"') || value.starts_with('\'') || has_comment(value)) {
    reject_value(property, "written with no quotes or comment");
  }
  return value;
}

}  // namespace covey::config
