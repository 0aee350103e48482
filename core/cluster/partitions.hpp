#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/cluster/local_cluster.hpp"
#include "core/runtime/control.hpp"

namespace covey::cluster {

// The partitions in force, and what they mean for each server.
class Partitions {
 public:
  PartitionId add(std::span<const ServerId> servers, std::span<const SessionId> sessions);
  void remove(PartitionId partition) { islands_.erase(partition); }
  void clear() { islands_.clear(); }

  [[nodiscard]] bool separate(ServerId one, ServerId other) const;
  [[nodiscard]] runtime::control::Cut cut_for(ServerId server, std::span<const ServerId> all) const;

 private:
  struct Island {
    std::vector<ServerId> servers;
    std::vector<SessionId> sessions;

    [[nodiscard]] bool holds(ServerId server) const;
  };

  std::map<PartitionId, Island> islands_;
  PartitionId last_{};
};

}  // namespace covey::cluster
