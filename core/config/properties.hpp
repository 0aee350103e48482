#pragma once

// The text of zoo.cfg and its companions: Java's properties format.

#include <string>
#include <string_view>
#include <vector>

#include "core/config/source.hpp"

namespace covey::config {

struct Property {
  std::string key;
  std::string value;
  std::string origin;  // "zoo.cfg:12", for messages.
};

// A small file. `role` says what it is, for messages.
std::string read_file(const std::string& path, std::string_view role);
// The same for text, which loses its byte-order mark.
std::string read_text_file(const std::string& path, std::string_view role);

// In the order written, with keys and values trimmed.
std::vector<Property> parse_properties(std::string_view content, std::string_view file_name);

// One line that parse_properties() reads back, whatever the setting holds.
std::string property_line(const Setting& setting);

}  // namespace covey::config
