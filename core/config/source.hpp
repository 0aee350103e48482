#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace covey::config {

// The message names the setting or file at fault, and the fix.
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A key of zoo.cfg, with or without the "zookeeper." that it has as a Java system property.
struct Setting {
  std::string key;
  std::string value;
};

// Where a server's settings come from.
struct Source {
  std::string file;  // This names a zoo.cfg. Without one, the server is standalone on loopback.
  std::vector<Setting> overrides;  // These override the file. Later ones override earlier ones.
};

}  // namespace covey::config
