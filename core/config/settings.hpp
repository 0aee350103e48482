#pragma once

// The table of every key that Covey knows, and what it does with each.

#include <cstdint>
#include <span>
#include <string_view>

#include "core/config/config.hpp"
#include "core/config/properties.hpp"

namespace covey::config {

enum class Treatment : std::uint8_t {
  applied,
  not_applicable,  // It tunes the JVM, or something that Covey does another way.
  unimplemented,   // It is safe to ignore, but whoever set it will miss something.
  refused,         // Ignoring it would weaken security or change the quorum.
};

struct SettingRule {
  std::string_view key;  // A final * matches any ending.
  Treatment treatment;
  void (*apply)(Config&, const Property&) = nullptr;
  std::string_view feature;   // What it asks for, if unimplemented or refused.
  std::string_view harmless;  // The value, if any, that asks for nothing.
};

// Rules are applied in this order, so one may build on those before it.
std::span<const SettingRule> setting_rules();

// Null if the key is unknown.
const SettingRule* rule_for(std::string_view key);
std::string_view nearest_known_key(std::string_view key);

// Without the prefix that it has as a Java system property.
std::string_view plain_key(std::string_view key);

}  // namespace covey::config
