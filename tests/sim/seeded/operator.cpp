// What an operator does, besides changing the members.

#include <algorithm>
#include <chrono>

#include "core/archive/backup.hpp"
#include "core/server/offline.hpp"
#include "tests/sim/seeded/nemesis.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t kPatienceMs = 1000;

}  // namespace

void Nemesis::hand_over(ServerProcess& victim) {
  if (victim.running()) {
    count("handover asked for");
    ServerProcess& heir = random_.pick(world_->servers());
    victim.hand_over(heir);
    perhaps_strike(random_.one_in(2) ? heir : victim);
  }
}

void Nemesis::take_snapshot(ServerProcess& victim) {
  if (victim.running()) {
    count("snapshot asked for");
    victim.take_snapshot();
    perhaps_strike(victim);
  }
}

// Every zoo.cfg is edited, but only this server is restarted.
void Nemesis::change_address(ServerProcess& victim) {
  if (victim.options().is_standalone()) {
    return;
  }
  count("address changed");
  stop(victim);
  const auto port = static_cast<std::uint16_t>(random_.between(3000, 4000));
  for (ServerProcess& server : world_->servers()) {
    for (wire::Member& line : server.options().ensemble.members) {
      line.quorum.port = line.id == victim.id() ? port : line.quorum.port;
    }
  }
  restart_later(victim);
}

// Voters are only added, since the changes that are under way might leave too few otherwise.
void Nemesis::give_order(ServerProcess& victim) {
  ServerProcess& other = random_.pick(world_->servers());
  const bool may_change_members = other.options().policy.reconfig && is_whole();
  wire::Order order = wire::RaiseFeatureLevel{kPatienceMs};
  if (may_change_members && random_.one_in(2)) {
    order = wire::AddMember{kPatienceMs, to_string(line_of(other, /*observer=*/false))};
  } else if (random_.one_in(2)) {
    order = wire::MoveLeadership{kPatienceMs, other.id()};
  } else if (const ServerProcess* leader = world_->leader();
             may_change_members && leader != nullptr && reconfigs_.empty() && orders_.empty() &&
             leader->replica().ensemble().voters().size() > 3) {
    order = wire::RemoveMember{kPatienceMs, other.id()};
  }
  count("order through the admin RPC");
  orders_.push_back(&world_->begin_order(victim, order));
  perhaps_strike(victim);
}

// It holds all that any server had applied when it was asked for, whatever strikes meanwhile.
void Nemesis::take_backup(ServerProcess& victim) {
  Zxid committed{};
  for (const ServerProcess& server : world_->servers()) {
    committed = std::max(committed, server.report().applied);
  }
  count("backup asked for");
  const AdminClient& client = world_->begin_order(victim, wire::TakeBackup{kPatienceMs});
  perhaps_strike(victim);
  world_->run_until([&] { return client.has_ended(); }, 300ms);
  if (client.is_done()) {
    ++(*tally_)["path: backup verified"];
    FakeDisk disk;
    disk.restore({{"backup", client.backup()}});
    world_->timeline().expect(archive::read_backup(disk, "backup").state->applied() >= committed,
                              "a backup lacks zxid {:#x}", raw(committed));
  }
}

void Nemesis::perhaps_strike(ServerProcess& victim) {
  surge();
  if (random_.one_in(2)) {
    (this->*random_.pick(mix_))(victim);
  }
}

void Nemesis::destroy_majority() {
  count("majority wiped, and recovery forced");
  const std::vector<ServerProcess*> voters = shuffled_voters();
  for (ServerProcess& server : world_->servers()) {
    stop(server);
  }
  for (auto lost = random_.between((voters.size() / 2) + 1, voters.size() - 1); lost > 0; --lost) {
    voters[lost]->wipe();
  }
  // A write may have been on its way. A member that has it would refuse the recovery.
  const auto last_of = [](ServerProcess& server) {
    return server::read_stored(server.data_disk(), server.log_disk(), {}).state->applied();
  };
  for (ServerProcess& server : world_->servers()) {
    if (last_of(server) > last_of(*voters.front())) {
      server.wipe();
    }
  }
  recover_from(*world_, *voters.front());
}

}  // namespace covey::sim
