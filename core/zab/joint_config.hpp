#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "core/base/ids.hpp"

namespace covey::zab {

// The voters, as of one entry.
struct VoterConfig {
  Zxid zxid{};  // Zero if they come from the configuration.
  std::vector<ServerId> voters;
};

// The committed roll, and then any that the log holds beyond it. A quorum is a majority of each,
// so a member that does not know whether a change has committed overlaps both those that do and
// those that never heard of it.
struct JointConfig : std::vector<VoterConfig> {
  using vector::vector;

  [[nodiscard]] bool has_voter(ServerId id) const {
    return std::ranges::any_of(*this, [id](const VoterConfig& roll) {
      return std::ranges::find(roll.voters, id) != roll.voters.end();
    });
  }

  // The greatest value that a quorum has reached. If `value_of` gives bool: whether a quorum
  // agrees.
  template <typename Projection>
  [[nodiscard]] auto reached_by_quorum(Projection value_of) const {
    using Value = decltype(value_of(ServerId{}));
    auto least = std::numeric_limits<std::uint64_t>::max();
    std::vector<std::uint64_t> values;
    for (const VoterConfig& roll : *this) {
      values.resize(roll.voters.size());
      std::ranges::transform(roll.voters, values.begin(), [&](ServerId voter) {
        return static_cast<std::uint64_t>(value_of(voter));
      });
      std::ranges::sort(values, std::greater{});
      least = std::min(least, values[values.size() / 2]);
    }
    return static_cast<Value>(least);
  }

  template <typename Predicate>
  [[nodiscard]] bool all_agree(Predicate agrees) const {
    return std::ranges::all_of(
        *this, [&](const VoterConfig& roll) { return std::ranges::all_of(roll.voters, agrees); });
  }
};

}  // namespace covey::zab
