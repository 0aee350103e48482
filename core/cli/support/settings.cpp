#include "core/cli/support/settings.hpp"

#include <algorithm>

namespace covey::cli {

Argument settings_option(std::vector<config::Setting>& settings, std::string help) {
  const auto store = [&settings](const std::string& property) {
    const std::size_t equals = std::min(property.find('='), property.size());
    settings.push_back(
        {property.substr(0, equals), property.substr(std::min(equals + 1, property.size()))});
  };
  return option("-D", "KEY=VALUE", {.store = store, .repeats = true}, std::move(help));
}

}  // namespace covey::cli
