// Where the history begins and ends, and who may read it. workloads/feeds.cpp checks its contents.

#include <algorithm>
#include <string>
#include <vector>

#include "core/storage/segment.hpp"
#include "core/tree/details.hpp"
#include "tests/sim/scenarios/scenario.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::sim {
namespace {

using client::Reply;
using protocol::CreateMode;
using Lines = std::vector<std::string>;

server::Options with_history(std::uint64_t bytes = kMiB) {
  server::Options options = short_retention();
  options.history_retention_bytes = bytes;
  return options;
}

Reply read_once(World& world, ClientProcess& reader, std::string_view path, Zxid since) {
  const Pending<Reply> reply;
  reader.in_turn(
      [&] { reader.recipes().read_feed(path, {.since = since, .with_callers = true}, reply); });
  return world.await(reply);
}

Lines lines_in(const Reply& reply) {
  Lines lines;
  for (const client::Batch& batch : reply.history->batches) {
    for (const client::Change& change : batch.changes) {
      lines.push_back(text("{} {} {}", raw(change.type), change.path, change.data.value_or("-")));
    }
  }
  return lines;
}

// Returns a line for each change, with its type, path and data. A failure gives its message.
Lines read_to_end(World& world, ClientProcess& reader, std::string_view path, Zxid since) {
  world.call(reader, op::Sync{});
  Lines lines;
  for (bool is_complete = false; !is_complete;) {
    const Reply reply = read_once(world, reader, path, since);
    if (!reply.ok()) {
      lines.push_back(text("{}: {}", name_of(reply.status), reply.detail));
      break;
    }
    std::ranges::copy(lines_in(reply), std::back_inserter(lines));
    since = reply.history->batches.back().zxid;
    is_complete = reply.history->summary.status == protocol::HistoryStatus::complete;
  }
  return lines;
}

Lines read_past(World& world, ClientProcess& reader, std::string_view path,
                recipes::PointInHistory point) {
  const Pending<Reply> reply;
  reader.in_turn([&] { reader.recipes().read_branch_at(path, point, 60s, reply); });
  return world.await(reply).ok() ? lines_in(*reply) : Lines{reply->detail};
}

bool is_trimmed(const Lines& lines, std::string_view cause) {
  return lines.size() == 1 && lines[0].starts_with("history_trimmed") &&
         lines[0].find(cause) != std::string::npos;
}

Zxid create(World& world, ClientProcess& client, std::string_view path, BytesView data = "") {
  return world.call(client, op::Create{path, data}).stat.czxid;
}

std::size_t bytes_on_disk(const ServerProcess& server, std::string_view prefix) {
  std::size_t bytes = 0;
  for (const ServerProcess::Image disks = server.image();
       const auto& [name, contents] : disks.front()) {
    bytes += name.starts_with(prefix) ? contents.size() : 0;
  }
  return bytes;
}

bool has_on_disk(const ServerProcess& server, std::string_view secret) {
  return std::ranges::any_of(server.image().front(), [&](const auto& file) {
    return file.second.find(secret) != Bytes::npos;
  });
}

TEST(History, OutlastsSnapshotsAndARestartOfEverythingOnEachServer) {
  ThreeVoters cluster({.server = with_history()});
  auto& [world, a, b, c, client] = cluster;
  const Zxid first = create(world, client, "/a", "first");
  append(world, client, "/other", 100);
  world.call(client, op::SetData{"/a", "second"});
  append(world, client, "/other", 100);
  power_cycle(world);
  for (ServerProcess& server : world.servers()) {
    ClientProcess& reader = world.connect({&server});
    EXPECT_EQ(read_to_end(world, reader, "/a", Zxid{}), (Lines{"1 /a first", "3 /a second"}));
    EXPECT_EQ(read_past(world, reader, "/a", first), Lines{"1 /a first"});
  }
}

TEST(History, StaysWithinItsSizeAndItsAge) {
  constexpr std::uint64_t kBytes = 16 * kKiB;
  for (const bool by_age : {false, true}) {
    server::Options options = with_history(by_age ? kMiB : kBytes);
    options.history_retention = 10s;
    World world({.voters = 1, .server = options});
    ServerProcess& server = world.await_leader();
    ClientProcess& client = world.connect();
    const Zxid first = create(world, client, "/a");
    Zxid recent{};
    for (int left = 400; left > 0; --left) {
      const Zxid zxid = world.call(client, op::SetData{"/a", Bytes(100, 'x')}).stat.mzxid;
      recent = left == 21 ? zxid : recent;
      world.run_for(by_age ? 100ms : 0ms);
    }
    EXPECT_TRUE(is_trimmed(read_to_end(world, client, "/a", first), "historyRetention"));
    EXPECT_EQ(read_to_end(world, client, "/a", recent).size(), 20);
    if (by_age) {
      EXPECT_GE(server.report().history, 10s);
      EXPECT_LT(server.report().history, 13s);
    } else {
      EXPECT_LT(bytes_on_disk(server, "log.") + bytes_on_disk(server, "snapshot."),
                kBytes + (4 * kKiB));
    }
  }
}

TEST(History, AReaderLeavesAServerThatWasSentASnapshot) {
  ThreeVoters cluster({.server = with_history()});
  auto& [world, a, b, c, client] = cluster;
  const Zxid first = create(world, client, "/a");
  world.await_convergence();
  c.kill();
  append(world, client, "/a", 100);
  c.start();
  world.await_convergence();
  ASSERT_EQ(c.syncs().snap, 1);
  for (int restarts = 0; restarts < 2; ++restarts) {
    ClientProcess& stuck = world.connect({&c});
    EXPECT_TRUE(is_trimmed(read_to_end(world, stuck, "/a", first), "has kept no more"));
    ClientProcess& free = world.connect({&c, &b}, {.shuffle_servers = false});
    const SessionId session = free.session().id;
    EXPECT_EQ(read_to_end(world, free, "/a", first).size(), 100);
    EXPECT_EQ(free.session().id, session);
    c.shut_down();
    c.start();
    world.await_convergence();
  }
}

TEST(History, AnIdleFeedReportsItsProgressWithoutReadingTheLog) {
  ThreeVoters cluster({.server = short_retention()});
  auto& [world, a, b, c, client] = cluster;
  ClientProcess& reader = world.connect({&b}, {.session_timeout = 4s});
  Zxid cursor = create(world, client, "/quiet");
  for (int round = 0; round < 3; ++round) {
    const Pending<Reply> reply;
    reader.in_turn(
        [&] { reader.recipes().read_feed("/quiet", {cursor, client::kForever}, reply); });
    world.run_for(100ms);
    append(world, client, "/busy", 50);
    ASSERT_TRUE(world.await(reply).ok()) << reply->detail;
    EXPECT_EQ(lines_in(*reply), Lines{});
    cursor = reply->history->batches.back().zxid;
    EXPECT_EQ(cursor, a.report().applied);
  }
}

TEST(History, ForgettingErasesASecretFromEveryDiskAndEveryReader) {
  ThreeVoters cluster({.server = {.history_bytes = kMiB}});
  auto& [world, a, b, c, client] = cluster;
  const Zxid leaked = create(world, client, "/a", "hunter2");
  take_snapshot(world, b);
  const Zxid replaced = world.call(client, op::SetData{"/a", "safe"}).stat.mzxid;
  world.await_convergence();
  c.kill();
  ASSERT_TRUE(
      std::ranges::all_of(world.servers(), [](auto& one) { return has_on_disk(one, "hunter2"); }));

  ASSERT_TRUE(world.admin_request(b, protocol::ForgetHistory{1000, replaced}).succeeded());
  EXPECT_TRUE(is_trimmed(read_to_end(world, client, "/a", Zxid{}), "an operator has erased"));
  EXPECT_NE(read_past(world, client, "/a", leaked).at(0).find("erased"), std::string::npos);
  c.start();
  world.run_for(2s);
  EXPECT_TRUE(
      std::ranges::none_of(world.servers(), [](auto& one) { return has_on_disk(one, "hunter2"); }));
  power_cycle(world);
  EXPECT_EQ(read_past(world, client, "/a", protocol::kNoZxid), Lines{"1 /a safe"});
  EXPECT_FALSE(
      world.admin_request(b, protocol::ForgetHistory{1000, make_zxid(Epoch{99}, 1)}).succeeded());
}

TEST(History, NoCursorFromBeforeARestoreOrARecoveryIsAccepted) {
  World world({.voters = 1, .start = false});
  ServerProcess& server = world.servers().front();
  restore(server, backup_with("/a"));
  server.start();
  ClientProcess& client = world.connect();
  for (std::uint32_t counter = 0; counter < 10; ++counter) {
    EXPECT_TRUE(
        is_trimmed(read_to_end(world, client, "/a", make_zxid(kBackupEpoch, counter)), "restored"))
        << counter;
  }
  const Zxid before_recovery = create(world, client, "/a/b");
  client.kill();
  server.shut_down();
  recover_from(world, server);
  server.start();
  EXPECT_TRUE(
      is_trimmed(read_to_end(world, world.connect(), "/a", before_recovery), "covey recover"));
}

TEST(History, BeginsWhenTheFeatureLevelIsRaised) {
  World world({.voters = 1, .start = false});
  ServerProcess& server = world.servers().front();
  restore_at_first_level(server, backup_with("/a"));
  server.start();
  ClientProcess& client = world.connect();
  const Zxid old = create(world, client, "/a/old");
  const Zxid last_old = create(world, client, "/a/last");
  EXPECT_NE(read_to_end(world, client, "/a", old).at(0).find("covey features raise"),
            std::string::npos);

  ASSERT_TRUE(world.admin_request(server, protocol::RaiseFeatureLevel{1000}).succeeded());
  world.call(client, op::Remove{"/a/old"});
  world.run_for(1s);
  EXPECT_TRUE(is_trimmed(read_to_end(world, client, "/a", old), "when the cluster was upgraded"));
  EXPECT_EQ(read_to_end(world, client, "/a", last_old), Lines{"2 /a/old -"});
  EXPECT_EQ(read_past(world, client, "/a", protocol::kNoZxid).size(), 2);
}

TEST(History, ATransactionOfManyPagesArrivesAsOneBatch) {
  server::Options options = with_history();
  options.batch_bytes = 400;
  ThreeVoters cluster({.server = options});
  auto& [world, a, b, c, client] = cluster;
  create(world, client, "/a");
  ClientProcess& owner = world.connect();
  Zxid last{};
  for (int left = 200; left > 0; --left) {
    last = world.call(owner, op::Create{"/a/", "", CreateMode::ephemeral_sequential}).stat.czxid;
  }
  const SessionId session = owner.session().id;
  owner.kill();
  world.await("the expiry", [&] { return cluster.a.report().ephemerals == 0; });
  append(world, client, "/other", 20);
  const Reply reply = read_once(world, client, "/a", last);
  const client::Batch& batch = reply.history->batches.front();
  EXPECT_EQ(batch.changes.size(), 200);
  EXPECT_EQ(std::pair(batch.cause, batch.session), std::pair(protocol::Cause::expiry, session));
}

TEST(History, ATransactionWithTooManyDetailsIsAnErrorAndNoGap) {
  World world({.voters = 1});
  ClientProcess& client = world.connect();
  ClientProcess& owner = world.connect();
  create(world, client, "/a");
  create(world, client, "/a/b");
  const std::string name(60 * kKiB, 'n');
  Zxid last{};
  for (std::size_t index = 0; index < 5 + (tree::kMaxDetailBytes / name.size()); ++index) {
    const std::string path = text("/a/b/{}{}", index, name);
    last = world.call(owner, op::Create{path, "", CreateMode::ephemeral}).stat.czxid;
  }
  owner.close();
  world.await("the session's end", [&] { return world.leader()->report().ephemerals == 0; });
  create(world, client, "/a/other");
  EXPECT_TRUE(is_trimmed(read_to_end(world, client, "/a", last), "too large"));
  EXPECT_TRUE(is_trimmed(read_to_end(world, client, "/a/b/any", last), "too large"));
  EXPECT_EQ(read_to_end(world, client, "/a/other", last), Lines{"1 /a/other "});
}

TEST(History, EachPageOfALargeTransactionHasManyChanges) {
  World world({.voters = 1});
  ClientProcess& client = world.connect();
  ClientProcess& owner = world.connect();
  create(world, client, "/a");
  Zxid last{};
  for (int index = 0; index < 2000; ++index) {
    const std::string path = text("/a/{}{}", index, std::string(6 * kKiB, 'n'));
    last = world.call(owner, op::Create{path, "", CreateMode::ephemeral}).stat.czxid;
  }
  owner.close();
  world.await("the session's end", [&] { return world.leader()->report().ephemerals == 0; });
  const std::uint64_t calls = client.client().counts().calls;
  EXPECT_EQ(read_to_end(world, client, "/a", last).size(), 2000);
  EXPECT_LT(client.client().counts().calls - calls, 200);
}

TEST(History, ASnapshotsPartMayTakeSeveralPages) {
  server::Options options = with_history();
  options.batch_bytes = 400;
  options.snapshot_slice_bytes = 4 * kKiB;
  World world({.voters = 1, .server = options});
  ClientProcess& client = world.connect();
  append(world, client, "/a", 200);
  take_snapshot(world, world.await_leader());
  EXPECT_EQ(read_past(world, client, "/a", protocol::kNoZxid).size(), 201);
}

TEST(History, ABranchCannotBeReadAsOfAZxidThatNeverCommitted) {
  World world({.voters = 1, .server = with_history()});
  const Zxid last = create(world, world.connect(), "/a");
  power_cycle(world);
  ClientProcess& client = world.connect();
  create(world, client, "/a/b");
  const Zxid never = make_zxid(epoch_of(last), 1000);
  EXPECT_NE(read_past(world, client, "/a", never).at(0).find("does not have that zxid"),
            std::string::npos);
}

// An owner, who has logged in, and a stranger read the history of /a.
class HistoryWithAcls : public testing::Test {
 protected:
  void put(std::string_view path, BytesView data, const std::vector<client::Acl>& acl) {
    ASSERT_TRUE(world.call(owner, op::Create{.path = path, .data = data, .acl = acl}).ok());
  }
  Zxid set(std::string_view path, BytesView data) {
    return world.call(owner, op::SetData{path, data}).stat.mzxid;
  }
  Lines seen_by(ClientProcess& reader) { return read_to_end(world, reader, "/a", start); }

  World world{{.voters = 1, .server = with_history()}};
  ClientProcess& owner = world.connect({}, {.credentials = {{"digest", "owner:secret"}}});
  ClientProcess& stranger = world.connect();
  const std::vector<client::Acl> closed{
      {protocol::permission::kAll, "digest", digest_id("owner:secret")}};
  const std::vector<client::Acl> open{closed.front(),
                                      {protocol::permission::kRead, "world", "anyone"}};
  Zxid start = create(world, owner, "/a");
};

TEST_F(HistoryWithAcls, AValueThatWasDeniedThenStaysHidden) {
  put("/a/n", "one", closed);
  const Zxid hidden = set("/a/n", "two");
  take_snapshot(world, world.await_leader());
  set("/a/n", "three");
  world.call(owner, op::SetAcl{"/a/n", open});
  set("/a/n", "four");
  EXPECT_EQ(seen_by(stranger), (Lines{"6 /a/n -", "3 /a/n four"}));
  EXPECT_EQ(seen_by(owner).size(), 5);
  EXPECT_EQ(read_past(world, stranger, "/a", hidden), Lines{"1 /a "});
  EXPECT_EQ(read_past(world, owner, "/a", hidden), (Lines{"1 /a ", "1 /a/n two"}));
}

TEST_F(HistoryWithAcls, AValueThatIsDeniedNowIsHiddenEvenIfTheNodeIsAnotherOne) {
  put("/a/n", "one", open);
  const Zxid visible = set("/a/n", "two");
  world.call(owner, op::SetAcl{"/a/n", closed});
  EXPECT_EQ(seen_by(stranger), Lines{});
  world.call(owner, op::Remove{"/a/n"});
  put("/a/n", "other", closed);
  EXPECT_EQ(seen_by(stranger), Lines{});
  EXPECT_EQ(read_past(world, stranger, "/a", visible), Lines{"1 /a "});
}

TEST_F(HistoryWithAcls, ADeletedNodeIsJudgedByItsOwnAclAndItsAncestors) {
  put("/a/hidden", "", closed);
  ASSERT_TRUE(world.call(owner, op::Create{"/a/lock", "", CreateMode::ephemeral, closed}).ok());
  put("/a/d", "", open);
  put("/a/d/n", "one", open);
  world.call(owner, op::Remove{"/a/hidden"});
  world.call(owner, op::Remove{"/a/d/n"});
  EXPECT_EQ(seen_by(stranger), (Lines{"1 /a/d ", "1 /a/d/n one", "2 /a/d/n -"}));
  put("/a/d/open", "", open);
  world.call(owner, op::SetAcl{"/a/d", closed});
  EXPECT_EQ(seen_by(stranger), Lines{});

  world.call(owner, op::SetAcl{"/a", closed});
  EXPECT_TRUE(seen_by(stranger).at(0).starts_with("no_auth"));
  world.call(owner, op::SetAcl{"/a", open});
  owner.close();
  world.await("the session's end", [&] { return world.leader()->report().ephemerals == 0; });
  EXPECT_EQ(seen_by(stranger), Lines{"6 /a -"});
}

TEST_F(HistoryWithAcls, OnlyAnAdministratorSeesHashesAndNobodyElseTheCaller) {
  put("/a/n", "", open);
  for (ClientProcess* reader : {&owner, &stranger}) {
    const Pending<Reply> reply;
    reader->in_turn(
        [&] { reader->recipes().read_branch_at("/a/n", protocol::kNoZxid, 60s, reply); });
    EXPECT_EQ(world.await(reply).history->batches[0].changes.at(0).acl.at(0).id,
              reader == &owner ? digest_id("owner:secret") : "owner:x");
    EXPECT_TRUE(read_once(world, *reader, "/a", start).history->batches[0].caller.empty());
  }
}

TEST_F(HistoryWithAcls, AViewDropsANodeThatAnAclHidesAndGoesOnWithWatches) {
  put("/a/n", "one", open);
  recipes::RecipeId id{};
  stranger.in_turn([&] { id = stranger.recipes().watch_subtree("/a", {}, {}); });
  const auto has = [&](std::size_t entries) {
    const recipes::View* view = stranger.recipes().view(id);
    return view != nullptr && view->entries.size() == entries;
  };
  world.await("the first state", [&] { return has(2); });
  world.call(owner, op::SetAcl{"/a/n", closed});
  world.await("the node to go", [&] { return has(1); });
  put("/a/other", "", open);
  world.await("the next node", [&] { return has(2); });

  world.run_for(1s);
  const std::uint64_t calls = stranger.client().counts().calls;
  for (int left = 20; left > 0; --left) {
    set("/a/n", "hidden");
  }
  world.run_for(1s);
  EXPECT_EQ(stranger.client().counts().calls, calls);
}

TEST(History, ViewsHaveOneWatchAndOnlyCatchUpAfterAReconnect) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  append(world, client, "/a", 200);
  ClientProcess& viewer = world.connect({&b, &c}, {.shuffle_servers = false});
  recipes::RecipeId subtree{};
  viewer.in_turn([&] {
    subtree = viewer.recipes().watch_subtree("/a", {}, {});
    viewer.recipes().watch_service("/", "a", {}, {});
  });
  world.run_for(1s);
  EXPECT_EQ(b.report().watches, 1);
  const std::uint64_t calls = viewer.client().counts().calls;
  b.kill();
  append(world, client, "/a", 3);
  world.await("the view", [&] { return viewer.recipes().view(subtree)->entries.size() == 204; });
  EXPECT_LT(viewer.client().counts().calls - calls, 20);
}

}  // namespace
}  // namespace covey::sim
