// Faults that make a server slow rather than dead, and loads that make it busy.

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "core/base/codec.hpp"
#include "tests/sim/seeded/nemesis.hpp"
#include "tests/sim/workloads/heavy_loads.hpp"

namespace covey::sim {
namespace {

using namespace std::chrono_literals;

// About what one of a heavy load's multis costs.
constexpr Work kHeavyStep = 50us;
// On a slower processor, a heavy load would outlast its clients' timeouts.
constexpr std::int64_t kMaxSlowness = 4000;

}  // namespace

void Nemesis::slow_processor(ServerProcess& victim) {
  count("slow processor");
  victim.slow_processor(random_.pick({200, 2000, 20'000}));
  start_burst();
  undo_later([&victim] { victim.restore_processor(); });
}

void Nemesis::stick_loop(ServerProcess& victim) {
  count("stuck loop");
  victim.stick_loop();
  undo_later([&victim] { victim.restore_processor(); });
}

// A large write, which the leader refuses, gets ahead of the renewals of the victim's sessions.
void Nemesis::throttle_links(ServerProcess& victim) {
  count("thin links");
  RawClient& writer = world_->add_raw_client(victim);
  if (load_ != nullptr) {
    load_->add_bystander(victim);
    world_->run_for(2 * Bystander::kPingInterval);
  }
  world_->network().throttle(victim, random_.pick({2 * kKiB, 20 * kKiB, 200 * kKiB}));
  writer.send(protocol::Opcode::set_data,
              encode(protocol::SetDataRequest{"/missing", Bytes(random_.below(48 * kKiB), 'x'),
                                              protocol::kAnyVersion}));
  let_it_fall_behind(victim);
  undo_later([this] { world_->heal(); });
}

void Nemesis::slow_disk(ServerProcess& victim) {
  count("slow disk");
  victim.slow_disks(random_.pick({30ms, 300ms, 600ms}));
  let_it_fall_behind(victim);
  undo_later([&victim] { victim.slow_disks({}); });
}

// Most faults end too soon for a server's data to become stale, or for a session to expire.
void Nemesis::let_it_fall_behind(const ServerProcess& victim) {
  start_burst();
  world_->run_for(random_.between(0ms, std::min<Duration>(2 * victim.options().max_staleness, 3s)));
}

// A turn that uses up one task's share then lasts about this long.
void Nemesis::slow_all_processors(Duration turn) {
  for (ServerProcess& server : world_->servers()) {
    if (server.leading() || random_.one_in(2)) {
      server.slow_processor(
          std::min(kMaxSlowness, turn / (server.options().slice_work + kHeavyStep)));
    }
  }
}

// The fault finds the servers in the middle of their sliced work.
void Nemesis::strike_during_heavy_load(ServerProcess& victim) {
  if (load_ == nullptr) {
    return;
  }
  count("fault in the middle of a heavy load");
  restore_health();
  load_->set_paused(true);
  run_heavy_load(*world_, *counters_, random_, [&] {
    slow_all_processors(5ms);
    world_->run_for(random_.between(0ms, random_.pick({5ms, 50ms, 300ms})));
    (this->*random_.pick({&Nemesis::cut_power_of, &Nemesis::cut_all_power, &Nemesis::pause,
                          &Nemesis::isolate, &Nemesis::reset_connections, &Nemesis::stick_loop}))(
        victim);
    world_->run_for(random_.between(0ms, 1s));
    end_faults();
  });
  load_->set_paused(false);
}

void Nemesis::run_heavy_load_alone() {
  const server::Options& options = world_->servers().front().options();
  const Duration timeout = options.election_timeout;
  const Duration turn = random_.pick({timeout / 20, timeout / 2, 2 * timeout});
  // Each server has an idle client. A round trip through the leader takes several turns.
  const client::Options idle{.session_timeout = std::max<Milliseconds>(
                                 2s, std::chrono::duration_cast<Milliseconds>(20 * turn)),
                             .extensions = random_.one_in(2)};
  std::vector<std::pair<ClientProcess*, SessionId>> idle_clients;
  for (ServerProcess& server : world_->servers()) {
    ClientProcess& client = world_->connect({&server}, idle);
    idle_clients.emplace_back(&client, client.session().id);
  }
  const std::uint64_t earlier_changes = world_->checker().leader_changes();
  run_heavy_load(*world_, *counters_, random_, [&] { slow_all_processors(turn); });

  const bool has_cause = std::ranges::any_of(world_->servers(), [](const ServerProcess& server) {
    return server.stuck_turns() > 0 || server.has_logged("zxids are used up");
  });
  // With a short bound on staleness, a server that is this slow may rightly drop its clients.
  const bool must_serve = !has_cause && options.max_staleness == server::Options{}.max_staleness;
  world_->timeline().expect(!must_serve || world_->leader() != nullptr,
                            "a heavy load stopped the leader from serving");
  end_faults();
  if (!has_cause) {
    ++(*counters_)["work: checks that load alone causes no election"];
    world_->await("a leader that serves", [this] { return world_->leader() != nullptr; });
    world_->timeline().expect(world_->checker().leader_changes() == earlier_changes,
                              "a heavy load caused an election");
  }
  for (const auto& [client, session] : idle_clients) {
    world_->call(*client, op::Sync{});
    world_->timeline().expect(!must_serve || client->session().id == session,
                              "a heavy load cost {} its session", client->name());
    client->close();
    world_->await("an idle client to leave",
                  [client] { return client->session().state == client::State::closed; });
    client->kill();
  }
}

}  // namespace covey::sim
