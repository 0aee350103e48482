#pragma once

// Reads Java's login configuration (JAAS), in which ZooKeeper keeps its SASL users.

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace covey::config {

using Passwords = std::map<std::string, std::string>;  // The keys are user names.

// Returns the user_NAME options of a section, or nothing if there is no such section. Throws
// ConfigError, whose message gives a line number and never quotes the file.
std::optional<Passwords> parse_jaas(std::string_view content, std::string_view file_name,
                                    std::string_view section);

}  // namespace covey::config
