#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "core/base/ids.hpp"

namespace covey::zab {

// The voters as of one log entry.
struct VoterConfig {
  Zxid zxid{};  // Zero means that the voters come from zoo.cfg.
  std::vector<ServerId> voters;
};

// The committed voters, followed by any uncommitted change in the log, as in Raft's joint
// consensus. A quorum is a majority of each. A server that does not know whether a change has
// committed therefore overlaps both the servers that know it has and those that never heard of it.
struct JointConfig : std::vector<VoterConfig> {
  using vector::vector;

  [[nodiscard]] bool has_voter(ServerId id) const {
    return std::ranges::any_of(*this, [id](const VoterConfig& config) {
      return std::ranges::find(config.voters, id) != config.voters.end();
    });
  }

  // Returns the greatest value that a quorum has reached. If `value_of` returns bool, the result
  // says whether a quorum agrees.
  template <typename Projection>
  [[nodiscard]] auto reached_by_quorum(Projection value_of) const {
    using Value = decltype(value_of(ServerId{}));
    auto least = std::numeric_limits<std::uint64_t>::max();
    std::vector<std::uint64_t> values;
    for (const VoterConfig& config : *this) {
      values.resize(config.voters.size());
      std::ranges::transform(config.voters, values.begin(), [&](ServerId voter) {
        return static_cast<std::uint64_t>(value_of(voter));
      });
      std::ranges::sort(values, std::greater{});
      least = std::min(least, values[values.size() / 2]);
    }
    return static_cast<Value>(least);
  }

  template <typename Predicate>
  [[nodiscard]] bool all_agree(Predicate agrees) const {
    return std::ranges::all_of(*this, [&](const VoterConfig& config) {
      return std::ranges::all_of(config.voters, agrees);
    });
  }
};

}  // namespace covey::zab
