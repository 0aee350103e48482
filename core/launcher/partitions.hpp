#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/launcher/control.hpp"
#include "core/launcher/local_cluster.hpp"

namespace covey::launcher {

// The partitions in force, and what they mean for each server.
class Partitions {
 public:
  PartitionId add(std::span<const ServerId> servers, std::span<const SessionId> sessions);
  void remove(PartitionId partition) { sides_.erase(partition); }
  void clear() { sides_.clear(); }

  [[nodiscard]] bool separate(ServerId one, ServerId other) const;
  [[nodiscard]] control::Partition partition_for(ServerId server,
                                                 std::span<const ServerId> all) const;

 private:
  // The servers and sessions on one side of a partition. All other servers are on the other side.
  struct Side {
    std::vector<ServerId> servers;
    std::vector<SessionId> sessions;

    [[nodiscard]] bool contains(ServerId server) const;
  };

  std::map<PartitionId, Side> sides_;
  PartitionId last_{};
};

}  // namespace covey::launcher
