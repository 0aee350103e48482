#include "core/cluster/partitions.hpp"

#include <algorithm>
#include <iterator>

namespace covey::cluster {

bool Partitions::Island::holds(ServerId server) const {
  return std::ranges::count(servers, server) > 0;
}

PartitionId Partitions::add(std::span<const ServerId> servers,
                            std::span<const SessionId> sessions) {
  last_ = successor(last_);
  islands_[last_] = {{servers.begin(), servers.end()}, {sessions.begin(), sessions.end()}};
  return last_;
}

bool Partitions::separate(ServerId one, ServerId other) const {
  return std::ranges::any_of(islands_, [&](const auto& entry) {
    return entry.second.holds(one) != entry.second.holds(other);
  });
}

runtime::control::Cut Partitions::cut_for(ServerId server, std::span<const ServerId> all) const {
  runtime::control::Cut cut;
  std::ranges::copy_if(all, std::back_inserter(cut.peers),
                       [&](ServerId peer) { return separate(server, peer); });
  for (const auto& [id, island] : islands_) {
    if (!island.holds(server)) {
      std::ranges::copy(island.sessions, std::back_inserter(cut.sessions));
    }
  }
  return cut;
}

}  // namespace covey::cluster
