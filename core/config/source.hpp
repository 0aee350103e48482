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
  std::string file;                // A zoo.cfg. With none, the server is standalone on loopback.
  std::vector<Setting> overrides;  // These win over the file, and later ones over earlier ones.
};

}  // namespace covey::config
