// An operator edits zoo.cfg: directories, addresses, and the size of the ensemble.

#include <algorithm>

#include "core/storage/epochs.hpp"
#include "tests/sim/scenarios/scenario.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::sim {
namespace {

constexpr std::uint32_t kAdminTimeoutMs = 5000;

WorldOptions reconfig_enabled() {
  return {.server = {.policy = {.reconfig = true}}};
}

bool mentions(const std::string& message, std::string_view part) {
  return message.find(part) != std::string::npos;
}

TEST(Directories, AWrongDataDirIsRefusedEvenBeforeAnythingIsLogged) {
  World world({.start = false, .disk = {.separate_log_disk = true}});
  ServerProcess& member = world.server(1);
  member.start();
  member.shut_down();
  FakeDisk empty;
  member.use_directories(&empty, &member.log_disk());
  EXPECT_TRUE(mentions(member.startup_error(), "has no epochs or snapshots"));

  member.use_directories(nullptr, nullptr);
  world.start_all();
  world.await_leader();
}

TEST(Directories, EachMixUpIsRefusedWithItsCauseAndChangesNothing) {
  ThreeVoters cluster({.disk = {.separate_log_disk = true}});
  auto& [world, a, b, c, client] = cluster;
  append(world, client, "/kept", 3);
  a.shut_down();
  b.shut_down();
  FakeDisk empty;
  const auto files = [&] {
    return std::tuple(cluster.a.image(), cluster.b.image(), empty.image());
  };
  const auto before = files();
  const auto refusal_with = [&](FakeDisk& data, FakeDisk& log) {
    cluster.a.use_directories(&data, &log);
    return cluster.a.startup_error();
  };
  EXPECT_TRUE(mentions(refusal_with(a.data_disk(), empty), "was last written in"));
  EXPECT_TRUE(mentions(refusal_with(a.data_disk(), a.data_disk()), "was last written in"));
  EXPECT_TRUE(mentions(refusal_with(a.log_disk(), a.data_disk()), "may have been swapped"));
  EXPECT_TRUE(mentions(refusal_with(empty, a.log_disk()), "has no epochs or snapshots"));
  EXPECT_TRUE(mentions(refusal_with(a.log_disk(), a.log_disk()), "has no epochs or snapshots"));
  EXPECT_TRUE(mentions(refusal_with(a.data_disk(), b.log_disk()), "does not belong to dataDir"));
  EXPECT_TRUE(mentions(refusal_with(b.data_disk(), b.log_disk()), "belongs to server"));
  FakeDisk unmounted(1, a.log_disk().location());
  EXPECT_TRUE(mentions(refusal_with(a.data_disk(), unmounted), "mount its volume"));
  EXPECT_EQ(files(), before);

  a.use_directories(nullptr, nullptr);
  world.start_all();
  EXPECT_EQ(count_children(world, "/kept"), 3);
  EXPECT_EQ(world.checker().rebuilds(), 0);
}

TEST(Directories, TheLogMovesWithItsFilesAndAStaleCopyIsRefused) {
  World world({.voters = 1});
  ServerProcess& server = world.server(1);
  ClientProcess& client = world.connect();
  append(world, client, "/kept", 3);
  server.shut_down();
  FakeDisk fast(1, "fast");
  FakeDisk::Image log = server.data_disk().image();
  std::erase_if(log, [](const auto& file) { return !file.first.starts_with("log."); });
  fast.restore(log);

  server.use_directories(nullptr, &fast);
  server.start();
  append(world, client, "/kept", 3);
  server.kill();
  server.use_directories(nullptr, nullptr);
  EXPECT_TRUE(mentions(server.startup_error(), "was last written in \"fast\""));
  server.use_directories(nullptr, &fast);
  server.start();
  EXPECT_EQ(count_children(world, "/kept"), 6);
  server.kill();
}

void set_port(World& world, const ServerProcess& moved, std::uint16_t port) {
  for (ServerProcess& server : world.servers()) {
    protocol::Member line = *server.options().ensemble.find(moved.id());
    line.quorum.port = port;
    server.options().ensemble.put(line);
  }
}

TEST(Addresses, MayBeEditedOneAtATimeOrAllAtOnceAndSessionsStay) {
  for (const bool is_rolling : {false, true}) {
    ThreeVoters cluster(reconfig_enabled());
    auto& [world, a, b, c, client] = cluster;
    const SessionId session = client.session().id;
    for (ServerProcess& server : world.servers()) {
      server.shut_down();
      set_port(world, server, 2999);
      if (is_rolling) {
        server.start();
        append(world, client, "/kept", 1);
      }
    }
    world.start_all();
    world.run_for(3s);
    EXPECT_EQ(world.await_leader().replica().ensemble().members, a.options().ensemble.members);
    append(world, client, "/kept", 1);
    EXPECT_EQ(client.session().id, session);
  }
}

TEST(Addresses, ChangeByAnAdminRequestOnlyForAMemberThatIsDownOrByForce) {
  ThreeVoters cluster(reconfig_enabled());
  auto& [world, a, b, c, client] = cluster;
  set_port(world, c, 2999);
  const std::string line = to_string(member_entry_of(c, /*observer=*/false));
  EXPECT_TRUE(
      mentions(world.admin_request(a, protocol::AddMember{kAdminTimeoutMs, line}).error_message(),
               "is running"));
  EXPECT_TRUE(world.admin_request(a, protocol::AddMember{kAdminTimeoutMs, line, {}, /*force=*/true})
                  .succeeded());
  world.run_for(2s);
  EXPECT_EQ(a.replica().ensemble().find(c.id())->quorum.port, 2999);
  c.kill();
  c.start();
  world.await_convergence();
}

TEST(Resizing, OneServerGrowsToThreeAndShrinksBackAndGrowsAgainWithItsSessions) {
  WorldOptions options = reconfig_enabled();
  options.voters = 1;
  World world(options);
  ServerProcess& first = world.server(1);
  ClientProcess& client = world.connect({&first}, {.session_timeout = 40s, .call_timeout = 60s});
  ASSERT_TRUE(world.call(client, op::Create{"/mine", "", protocol::CreateMode::ephemeral}).ok());
  for (int round = 1; round <= 2; ++round) {
    append(world, client, "/kept", 1);
    first.shut_down();
    world.grow_to(3);
    first.start();
    world.server(2).start();
    EXPECT_TRUE(nobody_serves_for(world, 2s));
    world.server(3).start();
    append(world, client, "/kept", 1);
    world.await_convergence();

    for (const std::uint32_t id : {3, 2}) {
      ASSERT_TRUE(world.admin_request(first, protocol::RemoveMember{kAdminTimeoutMs, ServerId{id}})
                      .succeeded());
      world.server(id).kill();
      world.server(id).wipe();
    }
    first.shut_down();
    first.options().ensemble = {};
    first.start();
    EXPECT_EQ(count_children(world, "/kept"), 2 * round);
    EXPECT_EQ(first.report().mode, server::Mode::standalone);
    EXPECT_EQ(count_children(world, "/mine"), 0);
  }
}

TEST(Resizing, CanBeCalledOffUntilTheOthersArrive) {
  World world({.voters = 1});
  ServerProcess& first = world.server(1);
  append(world, world.connect(), "/kept", 3);
  first.shut_down();
  world.grow_to(3);
  first.start();
  world.run_for(2s);
  EXPECT_TRUE(first.has_logged("a new ensemble forms once all 3 voters are present"));
  first.kill();
  first.options().ensemble = {};
  first.start();
  EXPECT_EQ(count_children(world, "/kept"), 3);
}

TEST(Resizing, AMemberThatHasOtherVotersDoesNotGoOnAlone) {
  ThreeVoters cluster;
  cluster.a.shut_down();
  cluster.a.options().ensemble = {};
  EXPECT_TRUE(mentions(cluster.a.startup_error(), "covey members remove"));
}

// Replaces the three voters with three new servers, whose zoo.cfg no longer lists the old ones.
std::vector<ServerProcess*> replace_all_voters(ThreeVoters& cluster) {
  World& world = cluster.world;
  std::vector successors{&world.add_server(), &world.add_server(), &world.add_server()};
  world.await_convergence();
  EXPECT_EQ(world.reconfigure(cluster.a, successors), protocol::Error::ok);
  cluster.client.kill();
  append(world, world.connect(successors), "/kept", 1);
  const protocol::Ensemble lines{successors.front()->replica().ensemble().members};
  for (ServerProcess* server : successors) {
    server->shut_down();
    server->options().ensemble = lines;
  }
  for (ServerProcess* former : {&cluster.a, &cluster.b, &cluster.c}) {
    former->kill();
    former->wipe();
  }
  return successors;
}

TEST(SecondCluster, IsNotBootstrappedByFormerMembersThatTheFirstCanReach) {
  ThreeVoters cluster(reconfig_enabled());
  auto& [world, a, b, c, client] = cluster;
  std::ranges::for_each(replace_all_voters(cluster), &ServerProcess::start);
  world.run_for(5s);
  const ClusterId living = world.await_leader().report().cluster;
  world.start_all();
  world.await_convergence();
  EXPECT_EQ(a.report().cluster, living);
  EXPECT_EQ(a.report().mode, server::Mode::observer);
}

TEST(SecondCluster, StopsServingOnceTheOlderOneReachesItAndItsClientsAreNotFooled) {
  ThreeVoters cluster(reconfig_enabled());
  auto& [world, a, b, c, client] = cluster;
  const std::vector successors = replace_all_voters(cluster);
  std::ranges::for_each(successors, &ServerProcess::start);
  ClientProcess& old_client = world.connect({successors.front(), &a}, {.session_timeout = 40s});
  std::ranges::for_each(successors, &ServerProcess::shut_down);
  for (ServerProcess* former : {&a, &b, &c}) {
    world.checker().ignore(*former);
    former->start();
  }
  world.await("the client to notice",
              [&] { return old_client.session().state == client::State::history_lost; });
  EXPECT_TRUE(mentions(old_client.session().reason.detail, "it belongs to cluster"));

  std::ranges::for_each(successors, &ServerProcess::start);
  world.run_for(2s);
  EXPECT_FALSE(a.serving() || b.serving() || c.serving());
  EXPECT_TRUE(a.has_logged("of the older cluster"));
  world.await("the client to find its cluster", [&] { return old_client.connected(); });
  append(world, old_client, "/kept", 1);
}

TEST(SecondCluster, ThatIsRestoredOnFormerMembersNeverStopsTheFirst) {
  ThreeVoters cluster(reconfig_enabled());
  auto& [world, a, b, c, client] = cluster;
  const std::vector successors = replace_all_voters(cluster);
  for (ServerProcess* former : {&a, &b, &c}) {
    world.checker().ignore(*former);
    restore(*former, backup_with("/drill"));
    former->start();
  }
  append(world, world.connect({&a}), "/drill", 1);
  world.start_all();
  world.run_for(2s);
  EXPECT_TRUE(std::ranges::all_of(world.servers(), &ServerProcess::serving));
}

TEST(SecondCluster, CanBeForbiddenOnAnyOneVoterWhichStillSyncsFromALeader) {
  World world({.start = false});
  world.server(1).options().may_bootstrap = false;
  world.start_all();
  EXPECT_TRUE(nobody_serves_for(world, 5s));
  EXPECT_TRUE(world.server(1).has_logged("bootstrapEnabled=false"));

  ThreeVoters cluster;
  cluster.b.kill();
  cluster.b.wipe();
  cluster.b.options().may_bootstrap = false;
  cluster.b.start();
  cluster.world.await_convergence();
}

TEST(FeatureLevel, IsTheNewestInANewClusterAndRisesInAnOldOneOnlyWithEveryMember) {
  EXPECT_EQ(ThreeVoters().world.await_leader().report().feature_level, kNewestFeatureLevel);

  World world({.start = false});
  for (ServerProcess& server : world.servers()) {
    restore_at_first_level(server, backup_with("/old"));
  }
  world.start_all();
  ServerProcess& absent = world.await_follower();
  absent.kill();
  world.run_for(10ms);
  const protocol::RaiseFeatureLevel request{kAdminTimeoutMs};
  EXPECT_TRUE(
      mentions(world.admin_request(world.await_follower(), request).error_message(), "is down"));
  EXPECT_EQ(storage::load_epochs(world.await_leader().data_disk())->feature_level, 1);
  absent.start();
  EXPECT_TRUE(world.admin_request(world.await_follower(), request).succeeded());
  power_cycle(world);
  for (ServerProcess& server : world.servers()) {
    EXPECT_EQ(server.report().feature_level, kNewestFeatureLevel);
    EXPECT_EQ(storage::load_epochs(server.data_disk())->feature_level, kNewestFeatureLevel);
  }
}

}  // namespace
}  // namespace covey::sim
