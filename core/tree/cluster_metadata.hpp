#pragma once

#include <cstdint>
#include <vector>

#include "core/base/epoch_history.hpp"
#include "core/base/feature_level.hpp"
#include "core/base/time.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/protocol/history.hpp"

namespace covey::tree {

// Where the history that clients may read begins. A server's own files may begin later.
struct HistoryLimit {
  Zxid start{};  // The history has the transactions after this one.
  WallTime time{};
  protocol::HistoryStart reason = protocol::HistoryStart::founded;
  Zxid forgotten{};  // No server may keep a file with the log up to here, or an earlier snapshot.
};

// What the replicated state records about the cluster itself. Nothing is recorded at the first
// feature level, because its snapshots cannot hold these fields.
struct ClusterMetadata {
  std::uint32_t feature_level = kFirstFeatureLevel;
  // If this cluster was restored from a backup, this is the backup's cluster. Clients keep seeing
  // that id. Otherwise it is zero.
  ClusterId origin{};
  // When the cluster was bootstrapped. Zero if it did not begin empty, or began at the first level.
  WallTime founded{};
  EpochHistory epochs;
  // Removed members, oldest first. Servers still dial them, in case they come back empty with their
  // old zoo.cfg.
  std::vector<protocol::Member> former_members;
  HistoryLimit history;

  [[nodiscard]] bool is_recorded() const { return feature_level > kFirstFeatureLevel; }
  [[nodiscard]] ClusterId origin_or(ClusterId own) const {
    return origin != ClusterId{} ? origin : own;
  }
};

}  // namespace covey::tree
