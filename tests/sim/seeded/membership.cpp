// Changes of membership, in the seeds that allow them.

#include <algorithm>
#include <chrono>

#include "tests/sim/seeded/nemesis.hpp"

namespace covey::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxServers = 7;

}  // namespace

// Makes random servers the voters. There are at least three, so that one may lose its data. Another
// fault often comes before the reply.
void Nemesis::reconfigure(ServerProcess& victim) {
  if (load_ == nullptr || world_->leader() == nullptr) {
    return;
  }
  if (world_->servers().size() < kMaxServers && random_.one_in(4)) {
    count("new server");
    restart_on_disk_failure(world_->add_server());
    world_->run_for(random_.between(0ms, 200ms));
  }
  std::vector<ServerProcess*> voters;
  for (ServerProcess& server : world_->servers()) {
    voters.push_back(&server);
    std::swap(voters.back(), random_.pick(voters));
  }
  // A voter that has never been synchronised counts as a lost copy, and only one may be lost.
  if (std::ranges::any_of(world_->servers(), &ServerProcess::needs_repair)) {
    std::erase_if(voters,
                  [this](auto* server) { return !world_->checker().has_served(server->id()); });
  }
  std::vector<ServerProcess*> observers;
  for (const std::size_t size = random_.between(3, voters.size()); voters.size() > size;
       voters.pop_back()) {
    if (random_.one_in(2)) {
      observers.push_back(voters.back());
    }
  }
  count("change of members requested");
  const RawClient& operator_client = world_->begin_reconfig(victim, voters, observers);
  reconfigs_.push_back(&operator_client);
  if (random_.one_in(2)) {
    world_->run_until([&] { return operator_client.last_reply_code().has_value(); }, 300ms);
    (*counters_)["path: change of members seen to commit"] +=
        operator_client.last_reply_code() == protocol::Error::ok ? 1 : 0;
  }
  maybe_inject_fault(world_->leader() != nullptr ? *world_->leader() : victim);
}

// Waits for the requests in flight, since one on a slow link could change the voters in the middle
// of the next fault. A request that is never answered has lost its session by the end of the wait.
void Nemesis::await_reconfigs() {
  const auto is_answered = [](const RawClient* client) {
    return client->last_reply_code().has_value();
  };
  world_->run_until(
      [&] {
        return std::ranges::all_of(reconfigs_, is_answered) &&
               std::ranges::all_of(admin_requests_, &AdminClient::has_ended);
      },
      4s);
  reconfigs_.clear();
  admin_requests_.clear();
}

void Nemesis::readmit_removed_members() {
  if (!world_->servers().front().options().policy.reconfig) {
    return;
  }
  const Duration end = world_->now() + World::kDefaultTimeout;
  for (std::optional<protocol::Error> answer; answer != protocol::Error::ok;
       world_->run_for(300ms)) {
    world_->timeline().expect(world_->now() < end, "with no fault left, no reconfig succeeds");
    world_->await("a leader", [this] { return world_->leader() != nullptr; });
    const std::vector<ServerProcess*> voters = shuffled_voters();
    std::vector<ServerProcess*> observers;
    for (ServerProcess& server : world_->servers()) {
      if (std::ranges::find(voters, &server) == voters.end()) {
        observers.push_back(&server);
      }
    }
    answer = world_->reconfigure(*world_->leader(), voters, observers);
  }
}

}  // namespace covey::sim
