#pragma once

// Java's login configuration, which is where ZooKeeper keeps the users of SASL.

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace covey::config {

using Passwords = std::map<std::string, std::string>;  // By user.

// The user_NAME options of a section, or nothing if there is no such section.
// Throws ConfigError, whose message gives a line number and never the file's text.
std::optional<Passwords> parse_jaas(std::string_view content, std::string_view file_name,
                                    std::string_view section);

}  // namespace covey::config
