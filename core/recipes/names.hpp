#pragma once

// The names of recipes' nodes, which Curator and kazoo must understand. docs/recipes.md says why
// each is as it is.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/client/client.hpp"

namespace covey::recipes {

enum class Role : std::uint8_t {
  exclusive,
  shared,
  candidate,
  semaphore_mutex,
  lease,
  barrier_member
};

std::string join(std::string_view parent, std::string_view name);
std::string random_uuid(client::Client& client);

// The names of the nodes that one attempt creates, before any sequence number. No other attempt
// has the same ones.
std::vector<std::string> node_prefixes(Role role, client::Client& client, std::int32_t permits = 0);
constexpr bool is_queued(Role role) {
  return role != Role::barrier_member;
}

// The ten digits that end a name.
std::optional<std::int64_t> sequence_of(std::string_view name);

// The number of permits that a lease was taken with. Curator's do not say.
std::optional<std::int32_t> permits_of(std::string_view lease);

// Whether a node of any of the three libraries, if it came first, makes this role wait.
bool conflicts(std::string_view name, Role role);

// The conflicting nodes with a sequence number below `sequence`, first in line first.
std::vector<std::string_view> blockers_before(std::int64_t sequence,
                                              std::span<const std::string> names, Role role);

}  // namespace covey::recipes
