#include "core/launcher/partitions.hpp"

#include <algorithm>
#include <iterator>

namespace covey::launcher {

bool Partitions::Side::contains(ServerId server) const {
  return std::ranges::count(servers, server) > 0;
}

PartitionId Partitions::add(std::span<const ServerId> servers,
                            std::span<const SessionId> sessions) {
  last_ = successor(last_);
  sides_[last_] = {{servers.begin(), servers.end()}, {sessions.begin(), sessions.end()}};
  return last_;
}

bool Partitions::separate(ServerId one, ServerId other) const {
  return std::ranges::any_of(sides_, [&](const auto& entry) {
    return entry.second.contains(one) != entry.second.contains(other);
  });
}

control::Partition Partitions::partition_for(ServerId server, std::span<const ServerId> all) const {
  control::Partition partition;
  std::ranges::copy_if(all, std::back_inserter(partition.peers),
                       [&](ServerId peer) { return separate(server, peer); });
  for (const auto& [id, side] : sides_) {
    if (!side.contains(server)) {
      std::ranges::copy(side.sessions, std::back_inserter(partition.sessions));
    }
  }
  return partition;
}

}  // namespace covey::launcher
