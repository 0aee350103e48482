// An operator who makes mistakes, and undoes them.

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/storage/watermarks.hpp"
#include "tests/sim/seeded/nemesis.hpp"

namespace covey::sim {
namespace {

using namespace std::chrono_literals;

enum Mistake : std::uint8_t {
  empty_log_directory,
  no_log_directory,
  swapped_directories,
  empty_data_directory,
  log_of_another,
  id_of_another,
  no_server_lines,
  mistakes,
};

}  // namespace

// The same wrong zoo.cfg goes to one server or to all, and then the right one comes back.
void Nemesis::misconfigure(ServerProcess& victim) {
  if (!all_have_their_data()) {
    return;
  }
  end_faults();
  const bool reaches_all = random_.one_in(2);
  const std::uint64_t mistake = random_.below(Mistake::mistakes);
  std::vector<ServerProcess*> servers;
  for (ServerProcess& server : world_->servers()) {
    if (reaches_all || &server == &victim) {
      servers.push_back(&server);
      random_.one_in(2) ? server.shut_down() : crash(server);
    }
  }
  for (ServerProcess* server : servers) {
    start_with_wrong_setting(*server, mistake);
  }
  for (ServerProcess* server : servers) {
    restart_later(*server);
  }
}

void Nemesis::start_with_wrong_setting(ServerProcess& server, std::uint64_t mistake) {
  FakeDisk other_disk(random_.next(), "another-directory");
  FakeDisk& data = server.data_disk();
  FakeDisk& log = server.log_disk();
  const std::vector<ServerProcess*> others = world_->servers_except(server);
  const server::Options right = server.options();
  if (&data != &log && mistake == Mistake::no_log_directory) {
    count("dataLogDir left out");
    server.use_directories(&data, &data);
  } else if (&data != &log && mistake == Mistake::swapped_directories) {
    count("dataDir and dataLogDir swapped");
    server.use_directories(&log, &data);
  } else if (&data != &log && mistake == Mistake::empty_data_directory) {
    count("dataDir misspelt");
    server.use_directories(&other_disk, &log);
  } else if (!others.empty() && mistake == Mistake::log_of_another) {
    count("another member's log directory");
    other_disk.restore(random_.pick(others)->log_disk().image());
    server.use_directories(&data, &other_disk);
  } else if (!others.empty() && mistake == Mistake::id_of_another) {
    count("another member's myid");
    server.options().id = random_.pick(others)->id();
  } else if (right.voters().size() > 1 && mistake == Mistake::no_server_lines) {
    count("server lines left out");
    server.options().ensemble = {};
  } else {
    count("dataLogDir misspelt or not mounted");
    server.use_directories(&data, &other_disk);
  }
  const auto files = [&] { return std::pair(server.image(), other_disk.image()); };
  const auto before = files();
  server.try_to_start();
  server.options() = right;
  server.use_directories(nullptr, nullptr);
  if (server.running()) {
    world_->run_for(random_.between(0ms, 300ms));
    server.kill();
  }
  world_->timeline().expect(files() == before, "{} changed its files under a wrong setting",
                            server.name());
}

bool Nemesis::peers_saw_it_pass(const ServerProcess& victim, Zxid zxid) {
  return std::ranges::all_of(world_->servers_except(victim), [&](ServerProcess* peer) {
    return std::ranges::any_of(storage::load_watermarks(peer->data_disk()).value().peers,
                               [&](const storage::PeerPosition& known) {
                                 return known.id == victim.id() && known.position.zxid > zxid;
                               });
  });
}

// The victim's peers have seen it hold more than the copy has, so any of them must stop it from
// voting.
void Nemesis::start_from_old_copy(ServerProcess& /*victim*/) {
  if (!can_lose_a_copy() || load_ == nullptr) {
    return;
  }
  restore_health();
  std::vector<ServerProcess*> up = shuffled_voters();
  ServerProcess& victim = *up.front();
  const ServerProcess::Image copy = victim.image();
  if (!append_synced_batches(victim)) {
    return;
  }
  const Zxid beyond_the_copy = victim.report().applied;
  append_synced_batches(victim);
  world_->run_for(victim.options().election_timeout);
  world_->run_until(
      [&] { return std::ranges::none_of(world_->servers(), &ServerProcess::disks_busy); }, 1s);
  if (!peers_saw_it_pass(victim, beyond_the_copy)) {
    return;
  }
  count("member started from an old copy of its disk");
  std::vector<ServerProcess*> stale;
  for (; stale.size() + 2 < up.size(); up.pop_back()) {
    stale.push_back(up.back());
    stale.back()->shut_down();
  }
  append_synced_batches(victim);
  for (ServerProcess* server : up) {
    server->shut_down();
  }
  victim.replace_files(copy);
  victim.start();
  std::ranges::for_each(stale, &ServerProcess::start);
  world_->await("the old copy to be noticed", [&] { return victim.report().rebuilding; }, 10s);
  for (ServerProcess& server : world_->servers()) {
    restart_later(server);
  }
}

}  // namespace covey::sim
