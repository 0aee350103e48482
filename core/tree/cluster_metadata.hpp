#pragma once

#include <cstdint>
#include <vector>

#include "core/base/epoch_history.hpp"
#include "core/base/feature_level.hpp"
#include "core/base/time.hpp"
#include "core/protocol/ensemble.hpp"

namespace covey::tree {

// What the replicated state says about the cluster itself. At the first feature level it says
// nothing, because a snapshot could not hold it.
struct ClusterMetadata {
  std::uint32_t feature_level = kFirstFeatureLevel;
  // The cluster whose backup this one continues, and that its clients take it for. Zero for none.
  ClusterId origin{};
  WallTime founded{};  // Zero if it did not begin empty, or began at the first level.
  EpochHistory epochs;
  // Oldest first. They are still called, in case they come back empty with their old zoo.cfg.
  std::vector<protocol::Member> former_members;

  [[nodiscard]] bool is_recorded() const { return feature_level > kFirstFeatureLevel; }
  [[nodiscard]] ClusterId origin_or(ClusterId own) const {
    return origin != ClusterId{} ? origin : own;
  }
  void change_members(const protocol::Ensemble& before, const protocol::Ensemble& after);
};

}  // namespace covey::tree
