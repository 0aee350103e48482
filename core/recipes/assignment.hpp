#pragma once

// Which member should own which partitions.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace covey::recipes {

// The numbers of one member's partitions, in rising order.
using Share = std::vector<std::int32_t>;

// Returns text such as "0-15,40,42-44".
std::string write_share(const Share& share);
// Ignores whatever is not a number below `count`, or a range of them, in rising order.
Share read_share(std::string_view ranges, std::int32_t count);

// Returns the members' new shares. Each partition is in exactly one, their sizes differ by at most
// one, and no other such result moves fewer partitions. There must be at least one member.
std::vector<Share> rebalance(std::vector<Share> shares, std::int32_t count);

}  // namespace covey::recipes
