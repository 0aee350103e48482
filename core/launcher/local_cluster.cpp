#include "core/launcher/local_cluster.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "core/launcher/layout.hpp"
#include "core/launcher/server_processes.hpp"
#include "core/os/system.hpp"

namespace covey::launcher {
namespace {

// A server that takes longer is stalled. It finds the new partition in its socket when it resumes.
constexpr Duration kPartitionTimeout = std::chrono::seconds{2};

void require_session(SessionId session) {
  if (session == SessionId{}) {
    throw std::invalid_argument("the client has no session");
  }
}

// The servers and sessions on one side of a partition. All other servers are on the other side.
struct Side {
  std::set<ServerId> servers;
  std::vector<SessionId> sessions;
};

}  // namespace

class LocalCluster::State {
 public:
  explicit State(ClusterOptions options)
      : layout(options), processes(std::move(options.executable), layout) {
    for (const ServerId server : layout.servers()) {
      processes.start(server, {});
    }
  }

  [[nodiscard]] bool is_owner() const { return os::process_id() == owner_; }

  // The owner is checked first, because a fork may have copied the mutex while it was held.
  Lock lock_even_if_stopped() {
    if (!is_owner()) {
      throw ClusterError("only the process that started a cluster can control it, not a fork");
    }
    return Lock(mutex_);
  }

  Lock lock_running() {
    Lock lock = lock_even_if_stopped();
    processes.require_not_stopped();
    return lock;
  }

  [[nodiscard]] bool are_separated(ServerId one, ServerId other) const {
    return std::ranges::any_of(partitions, [&](const auto& entry) {
      return entry.second.servers.contains(one) != entry.second.servers.contains(other);
    });
  }

  // Whether every active server has replied, apart from those cut off from `seen_from`.
  [[nodiscard]] bool all_replied(const Replies& replies, ServerId seen_from = kNoServer) const {
    return std::ranges::all_of(layout.servers(), [&](ServerId server) {
      return replies.contains(server) || !processes.is_active(server) ||
             (seen_from != kNoServer && are_separated(server, seen_from));
    });
  }

  // Whether the leader and all who can reach it have replied.
  [[nodiscard]] bool whole_quorum_replied(const Replies& replies) const {
    return std::ranges::any_of(
        replies, [&](const auto& entry) { return all_replied(replies, entry.second.leader); });
  }

  [[nodiscard]] control::Partition partition_for(ServerId server) const {
    control::Partition unreachable;
    std::ranges::copy_if(layout.servers(), std::back_inserter(unreachable.peers),
                         [&](ServerId peer) { return are_separated(server, peer); });
    for (const auto& [id, side] : partitions) {
      if (!side.servers.contains(server)) {
        std::ranges::copy(side.sessions, std::back_inserter(unreachable.sessions));
      }
    }
    return unreachable;
  }

  std::optional<Replies> ask(const Query& query, Duration timeout) {
    Lock lock = lock_running();
    return processes.ask(lock, query, timeout);
  }

  void publish_partitions(Lock& lock) {
    for (const ServerId server : layout.servers()) {
      processes.tell(server, partition_for(server));
    }
    // A server handles its commands in order, so its reply to this one confirms the partition.
    processes.ask(lock,
                  {.command = control::Ping{},
                   .is_settled = [this](const Replies& replies) { return all_replied(replies); }},
                  kPartitionTimeout);
  }

  Layout layout;
  ServerProcesses processes;
  std::map<PartitionId, Side> partitions;
  PartitionId last_partition{};

 private:
  std::mutex mutex_;
  int owner_ = os::process_id();
};

LocalCluster::LocalCluster(ClusterOptions options)
    : state_(std::make_unique<State>(std::move(options))) {}

LocalCluster::~LocalCluster() {
  if (!state_->is_owner()) {
    std::ignore = state_.release();  // The threads, servers and files belong to the parent.
  }
}

std::size_t LocalCluster::size() const {
  return state_->layout.servers().size();
}

std::string LocalCluster::address() const {
  std::string all;
  for (const ServerId server : state_->layout.servers()) {
    all.append(all.empty() ? "" : ",").append(address(server));
  }
  return all;
}

std::string LocalCluster::address(ServerId server) const {
  return state_->layout.address(server);
}

std::string LocalCluster::data_directory(ServerId server) const {
  return state_->layout.data_directory(server);
}

std::string LocalCluster::log_path(ServerId server) const {
  return state_->layout.log_path(server);
}

int LocalCluster::pid(ServerId server) const {
  const Lock lock = state_->lock_even_if_stopped();
  return state_->processes.pid(server);
}

std::string LocalCluster::log(ServerId server) const {
  const Lock lock = state_->lock_even_if_stopped();
  return state_->processes.log(server);
}

bool LocalCluster::wait_until_serving(Duration timeout) {
  const Query query{.command = control::Sync{},
                    .is_settled = std::bind_front(&State::whole_quorum_replied, state_.get())};
  return state_->ask(query, timeout).has_value();
}

bool LocalCluster::wait_until_serving(ServerId server, Duration timeout) {
  state_->layout.require(server);
  const Query query{.command = control::Sync{}, .only = server};
  return state_->ask(query, timeout).has_value();
}

std::optional<ServerId> LocalCluster::leader(Duration timeout) {
  const auto leads = [](const control::Reply& reply) {
    return reply.mode == server::Mode::leader || reply.mode == server::Mode::standalone;
  };
  const auto replies = state_->ask({.command = control::Sync{}, .is_final = leads}, timeout);
  return replies ? std::optional(replies->begin()->first) : std::nullopt;
}

std::optional<control::Reply> LocalCluster::status(ServerId server, Duration timeout) {
  state_->layout.require(server);
  const auto replies = state_->ask({.command = control::Status{}, .only = server}, timeout);
  return replies ? std::optional(replies->at(server)) : std::nullopt;
}

void LocalCluster::kill(std::span<const ServerId> servers) {
  const Lock lock = state_->lock_running();
  state_->processes.kill(servers);
}

void LocalCluster::restart(ServerId server) {
  const Lock lock = state_->lock_running();
  state_->processes.start(server, state_->partition_for(server));
}

void LocalCluster::pause(ServerId server) {
  const Lock lock = state_->lock_running();
  state_->processes.pause(server);
}

void LocalCluster::resume(ServerId server) {
  const Lock lock = state_->lock_running();
  state_->processes.resume(server);
}

PartitionId LocalCluster::partition(std::span<const ServerId> servers,
                                    std::span<const SessionId> sessions) {
  for (const ServerId server : servers) {
    state_->layout.require(server);
  }
  std::ranges::for_each(sessions, require_session);
  Lock lock = state_->lock_running();
  const PartitionId partition = state_->last_partition = successor(state_->last_partition);
  state_->partitions[partition] = {{servers.begin(), servers.end()},
                                   {sessions.begin(), sessions.end()}};
  state_->publish_partitions(lock);
  return partition;
}

void LocalCluster::heal(PartitionId partition) {
  Lock lock = state_->lock_running();
  state_->partitions.erase(partition);
  state_->publish_partitions(lock);
}

void LocalCluster::heal() {
  Lock lock = state_->lock_running();
  state_->partitions.clear();
  state_->publish_partitions(lock);
}

bool LocalCluster::expire(SessionId session, Duration timeout) {
  require_session(session);
  const Query query{.command = control::Expire{session},
                    .is_final = [](const control::Reply& reply) { return !reply.found; },
                    .is_settled = std::bind_front(&State::whole_quorum_replied, state_.get())};
  return state_->ask(query, timeout).has_value();
}

bool LocalCluster::drop_next_reply(SessionId session, Duration timeout) {
  require_session(session);
  const Query query{.command = control::DropReply{session},
                    .is_final = [](const control::Reply& reply) { return reply.found; }};
  return state_->ask(query, timeout).has_value();
}

void LocalCluster::stop() {
  if (!state_->is_owner()) {
    return;
  }
  const Lock lock = state_->lock_even_if_stopped();
  state_->processes.stop();
  state_->layout.release();
}

}  // namespace covey::launcher
