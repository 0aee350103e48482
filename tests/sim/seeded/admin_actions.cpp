// What an operator does, besides changing the members.

#include <algorithm>
#include <chrono>

#include "core/archive/backup.hpp"
#include "core/archive/offline.hpp"
#include "tests/sim/seeded/nemesis.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t kTimeoutMs = 1000;

}  // namespace

void Nemesis::transfer_leadership(ServerProcess& victim) {
  if (victim.running()) {
    count("leadership transfer requested");
    ServerProcess& transferee = random_.pick(world_->servers());
    victim.transfer_leadership(transferee);
    maybe_inject_fault(random_.one_in(2) ? transferee : victim);
  }
}

void Nemesis::take_snapshot(ServerProcess& victim) {
  if (victim.running()) {
    count("snapshot requested");
    victim.take_snapshot();
    maybe_inject_fault(victim);
  }
}

// Every zoo.cfg is edited, but only this server is restarted.
void Nemesis::change_address(ServerProcess& victim) {
  if (victim.options().is_standalone()) {
    return;
  }
  count("address changed");
  crash(victim);
  const auto port = static_cast<std::uint16_t>(random_.between(3000, 4000));
  for (ServerProcess& server : world_->servers()) {
    for (protocol::Member& line : server.options().ensemble.members) {
      line.quorum.port = line.id == victim.id() ? port : line.quorum.port;
    }
  }
  restart_later(victim);
}

// A voter is removed only when no other change is under way, since too few might otherwise remain.
void Nemesis::send_admin_request(ServerProcess& victim) {
  ServerProcess& other = random_.pick(world_->servers());
  const bool may_change_members = other.options().policy.reconfig && all_have_their_data();
  protocol::AdminRequest request = protocol::RaiseFeatureLevel{kTimeoutMs};
  if (may_change_members && random_.one_in(2)) {
    request =
        protocol::AddMember{kTimeoutMs, to_string(member_entry_of(other, /*observer=*/false))};
  } else if (random_.one_in(2)) {
    request = protocol::TransferLeadership{kTimeoutMs, other.id()};
  } else if (const ServerProcess* leader = world_->leader();
             may_change_members && leader != nullptr && reconfigs_.empty() &&
             admin_requests_.empty() && leader->replica().ensemble().voters().size() > 3) {
    request = protocol::RemoveMember{kTimeoutMs, other.id()};
  }
  if (other.running() && random_.one_in(6)) {
    count("history forgotten");
    request = protocol::ForgetHistory{kTimeoutMs, other.report().applied};
  }
  count("request through the admin RPC");
  admin_requests_.push_back(&world_->begin_admin_request(victim, request));
  maybe_inject_fault(victim);
}

// The backup must hold all that any server had applied when it was requested, whatever faults come
// meanwhile.
void Nemesis::take_backup(ServerProcess& victim) {
  Zxid committed{};
  for (const ServerProcess& server : world_->servers()) {
    committed = std::max(committed, server.report().applied);
  }
  count("backup requested");
  const AdminClient& client = world_->begin_admin_request(victim, protocol::TakeBackup{kTimeoutMs});
  maybe_inject_fault(victim);
  world_->run_until([&] { return client.has_ended(); }, 300ms);
  if (client.succeeded()) {
    ++(*counters_)["path: backup verified"];
    FakeDisk disk;
    disk.restore({{"backup", client.backup()}});
    world_->timeline().expect(archive::read_backup(disk, "backup").state->applied() >= committed,
                              "a backup lacks zxid {:#x}", raw(committed));
  }
}

void Nemesis::maybe_inject_fault(ServerProcess& victim) {
  start_burst();
  if (random_.one_in(2)) {
    (this->*random_.pick(mix_))(victim);
  }
}

void Nemesis::destroy_majority() {
  count("majority wiped, and recovery forced");
  const std::vector<ServerProcess*> voters = shuffled_voters();
  for (ServerProcess& server : world_->servers()) {
    crash(server);
  }
  for (auto lost = random_.between((voters.size() / 2) + 1, voters.size() - 1); lost > 0; --lost) {
    voters[lost]->wipe();
  }
  // A write may have been in flight. A member that has it would refuse the recovery.
  const auto last_of = [](ServerProcess& server) {
    return archive::read_stored(server.data_disk(), server.log_disk(), {}).state->applied();
  };
  for (ServerProcess& server : world_->servers()) {
    if (last_of(server) > last_of(*voters.front())) {
      server.wipe();
    }
  }
  recover_from(*world_, *voters.front());
}

}  // namespace covey::sim
