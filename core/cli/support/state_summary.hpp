#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "core/base/json.hpp"
#include "core/tree/state.hpp"

namespace covey::cli {

// Counts the nodes, sessions and bytes in a state.
struct StateSummary {
  explicit StateSummary(const tree::State& state);

  [[nodiscard]] std::string str() const;  // "7 nodes (1 ephemeral) and 1 session"
  void add_to(JsonObject& object) const;
  // Returns a note for each setting that this data needs in Covey's or ZooKeeper's zoo.cfg.
  [[nodiscard]] std::vector<std::string> needed_settings() const;

  std::size_t nodes = 0;
  std::size_t ephemerals = 0;
  std::size_t containers = 0;
  std::size_t ttl_nodes = 0;
  std::size_t sessions = 0;
  std::size_t data_bytes = 0;
  std::size_t largest_data_bytes = 0;
  std::set<std::string, std::less<>> acl_schemes;
};

}  // namespace covey::cli
