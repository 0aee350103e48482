#include <algorithm>
#include <array>
#include <limits>

#include "core/recipes/names.hpp"
#include "core/tree/state.hpp"
#include "tests/core/recipes/recipe_fixture.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;
using protocol::CreateMode;

class Holds : public RecipeTest {
 protected:
  client::Reply fenced_write(const RecipeProbe& hold) {
    Pending<client::Reply> reply;
    hold.client->in_turn(
        [&] { hold.client->recipes().submit_fenced(hold.id, op::SetData{"/", "x"}, {}, reply); });
    return world.await(reply);
  }
  RecipeProbe& queue(RecipeProbe& use) {
    settle();
    EXPECT_FALSE(use.started.ready());
    return use;
  }
  RecipeProbe& lock_all(ClientProcess& client, const Names& paths, OwnerId owner = {},
                        LockMode mode = LockMode::exclusive) {
    return start(client, kForever, [&](Recipes& recipes, auto start, auto lost, const auto&) {
      return recipes.lock_all(paths, mode, client.name(), owner, std::move(start), std::move(lost));
    });
  }
  client::Reply contenders(std::string_view path) {
    ClientProcess& client = connect();
    Pending<client::Reply> reply;
    client.in_turn([&] { client.recipes().list_contenders(path, {}, reply); });
    return world.await(reply);
  }
  std::string create_foreign(std::string_view stem) {
    return call(op::Create{join("/lock", stem), "", CreateMode::ephemeral_sequential}).path;
  }
};
INSTANTIATE_TEST_SUITE_P(Extensions, Holds, testing::Bool());

TEST_P(Holds, AreGrantedInOrderWithRisingTokens) {
  RecipeProbe& first = ready(lock(connect()));
  RecipeProbe& second = queue(lock(connect()));
  RecipeProbe& third = queue(lock(*first.client));  // Holds are not reentrant.
  EXPECT_TRUE(is_ok(first.check()));
  EXPECT_TRUE(is_ok(fenced_write(first)));
  EXPECT_EQ(first.started->token, raw(call(op::Exists{first.started->node}).stat.czxid));

  EXPECT_TRUE(is_ok(world.await(first.close())));
  EXPECT_GT(ready(second).started->token, first.started->token);
  EXPECT_TRUE(is(first.check(), Status::lock_lost));
  queue(third);
  second.close();
  ready(third);
  EXPECT_FALSE(first.lost.ready());
}

TEST_P(Holds, AFreeLockCostsOneRoundTripAndSoDoesItsRelease) {
  sim::World slow(
      {.voters = 1, .network = {.min_delay = 10ms, .max_delay = 10ms, .split_odds = 1'000'000}});
  ClientProcess& client = slow.connect({}, {.extensions = GetParam()});
  slow.call(client, op::Create{"/lock"});
  const Duration start = slow.now();
  RecipeProbe& use = lock(client);
  slow.await(use.started);
  EXPECT_LT(slow.now() - start, 35ms);
  slow.await(use.close());
  EXPECT_LT(slow.now() - start, 59ms);
}

TEST_P(Holds, WriteTheNamesThatCuratorAndKazooLookFor) {
  ready(lock(connect()));
  const Names names = children("/lock");
  ASSERT_EQ(names.size(), 3U);
  EXPECT_EQ(names[0].substr(39), "-__WRIT__0000000001");
  EXPECT_EQ(names[1].substr(39), "-lock-0000000000");
  EXPECT_EQ(names[2].substr(32), "__lock__0000000002");
  EXPECT_TRUE(names[1].starts_with("_c_"));
  EXPECT_TRUE(names[2].starts_with('f'));
}

TEST_P(Holds, OrderComesFromTheNumberAloneWhateverTheLibrary) {
  call(op::Create{"/lock"});
  call(op::Create{"/lock/notes"});
  ClientProcess& client = connect();
  for (const char* stem :
       {"zz__lock__", "zz__rlock__", "_c_z-lock-", "_c_z-__READ__", "_c_z-__WRIT__"}) {
    const std::string earlier = create_foreign(stem);
    RecipeProbe& waiter = queue(lock(client));
    const std::string later = create_foreign("0-lock-");
    call(op::Remove{earlier});
    world.await(ready(waiter).close());
    call(op::Remove{later});
  }
}

TEST_P(Holds, ReadersShareAndNeverPassAWriter) {
  RecipeProbe& reader = ready(read_lock(connect()));
  RecipeProbe& other_reader = ready(read_lock(connect()));
  RecipeProbe& writer = queue(lock(connect()));
  RecipeProbe& late_reader = queue(read_lock(connect()));
  RecipeProbe& late_writer = queue(lock(connect()));
  other_reader.close();
  queue(writer);
  reader.close();
  ready(writer);
  queue(late_reader);
  writer.close();
  ready(late_reader);
  queue(late_writer);
}

TEST_P(Holds, AWaiterWhoGivesUpLeavesNothingAndGrantsNothing) {
  ready(lock(connect()));
  ClientProcess& client = connect();
  EXPECT_TRUE(is(outcome(lock(client, "/lock", 0s)), Status::timeout, "first in line"));
  EXPECT_EQ(children("/lock").size(), 3U);

  const Duration start = world.now();
  RecipeProbe& impatient = queue(lock(client, "/lock", 1s));
  RecipeProbe& behind = lock(connect());
  EXPECT_TRUE(is(outcome(impatient), Status::timeout, R"(lock "/lock")"));
  EXPECT_LT(world.now() - start, 1050ms);
  queue(behind).close();
  EXPECT_TRUE(is(outcome(behind), Status::cancelled));
  EXPECT_EQ(children("/lock").size(), 3U);
  EXPECT_EQ(client.recipes().open_count(), 0U);
}

TEST_P(Holds, BadRequestsFailWithTheirCause) {
  ClientProcess& client = connect();
  EXPECT_TRUE(is(outcome(lock(client, "job")), Status::bad_arguments, "must start with /"));
  EXPECT_TRUE(is(outcome(lease(client, 0)), Status::bad_arguments, "at least 1"));
  const std::array acl{client::Acl{protocol::permission::kRead, "world", "anyone"}};
  call(op::Create{.path = "/private", .acl = acl});
  EXPECT_TRUE(is(outcome(lock(client, "/private/a/b")), Status::no_auth));
  cut_off(client);
  EXPECT_TRUE(is(outcome(lock(client, "/lock", 1s)), Status::unavailable, ":2181"));
  EXPECT_EQ(client.recipes().open_count(), 0U);
}

TEST_P(Holds, SurviveAnElection) {
  ServerProcess& leader = world.await_leader();
  RecipeProbe& hold = ready(lock(connect({&leader, &world.await_follower()})));
  leader.kill();
  world.run_for(30s);
  EXPECT_TRUE(is_ok(fenced_write(hold)));
  EXPECT_TRUE(hold.active());
}

TEST_P(Holds, ACutOffHolderHearsBeforeARivalIsGranted) {
  for (const bool with_its_server : {false, true}) {
    ServerProcess& server = world.await_follower();
    RecipeProbe& holder = ready(lock(connect({&server})));
    RecipeProbe& rival = queue(lock(connect(world.servers_except(server))));
    world.isolate(with_its_server ? static_cast<sim::Process&>(server) : *holder.client);

    EXPECT_TRUE(is(world.await(holder.lost), Status::lock_lost, "no server has confirmed"));
    queue(rival);
    EXPECT_TRUE(is(fenced_write(holder), Status::lock_lost));
    EXPECT_GT(ready(rival).started->token, holder.started->token);
    EXPECT_TRUE(is(world.await(holder.close()), Status::lock_lost));
    world.heal();
    world.await(rival.close());
  }
}

TEST_P(Holds, AFrozenHolderFailsItsFirstCheck) {
  RecipeProbe& holder = ready(lock(connect()));
  holder.client->pause();
  ready(lock(connect()));
  world.isolate(*holder.client);
  holder.client->resume();
  EXPECT_TRUE(is(holder.check(), Status::lock_lost));
}

TEST_P(Holds, ANodeDeletedByHandIsALossAndFencesWrites) {
  RecipeProbe& holder = ready(lock(connect()));
  RecipeProbe& rival = queue(lock(connect()));
  call(op::SetData{holder.started->node, "the watch must outlast this"});
  settle();
  world.network().block(world.server(1), *holder.client);
  world.network().block(world.server(2), *holder.client);
  world.network().block(world.server(3), *holder.client);
  call(op::Remove{holder.started->node});
  EXPECT_TRUE(is_ok(holder.check()));
  world.heal();
  EXPECT_TRUE(is(fenced_write(holder), Status::lock_lost, "is gone"));
  EXPECT_TRUE(is(world.await(holder.lost), Status::lock_lost, "deleted"));
  ready(rival);
}

TEST_P(Holds, ANodeDeletedBeforeItIsWatchedIsALossToo) {
  sim::World quick({.voters = 1, .network = {.min_delay = 10us, .max_delay = 10us}});
  ClientProcess& client = quick.connect({}, {.extensions = GetParam()});
  RecipeProbe& holder = lock(client);
  const std::string node = quick.await(holder.started).node;
  ASSERT_TRUE(is_ok(quick.call(client, op::Remove{node})));
  ASSERT_FALSE(holder.lost.ready());
  quick.run_for(11ms);
  ASSERT_TRUE(holder.lost.ready());
  EXPECT_TRUE(is(*holder.lost, Status::lock_lost, "deleted"));
}

TEST_P(Holds, ReleaseReportsALossThatHadNotYetBeenHeard) {
  RecipeProbe& holder = ready(lock(connect()));
  holder.client->pause();
  expire(*holder.client);
  holder.client->resume();
  EXPECT_TRUE(is(world.await(holder.close()), Status::lock_lost));
}

TEST_P(Holds, AWaiterWhoseSessionEndsQueuesAfresh) {
  RecipeProbe& holder = ready(lock(connect()));
  RecipeProbe& waiter = queue(lock(connect()));
  RecipeProbe& behind = queue(lock(connect()));
  cut_off(*waiter.client);
  expire(*waiter.client);
  holder.close();
  ready(behind);
  world.heal();
  world.await("a new session", [&] { return waiter.client->connected(); });
  queue(waiter);
  behind.close();
  EXPECT_EQ(call(op::Exists{ready(waiter).started->node}).stat.ephemeral_owner,
            waiter.client->session().id);
}

TEST_P(Holds, ALostReplyLeavesExactlyOneContender) {
  call(op::Create{"/lock"});
  ServerProcess& leader = world.await_leader();
  ServerProcess& lagging = world.await_follower();
  ClientProcess& client = connect({&leader, &lagging});
  world.await_convergence();
  world.network().block(leader, lagging);
  drop_replies(client);
  RecipeProbe& use = lock(client);
  world.run_for(50ms);
  client.socket()->reset();
  world.run_for(50ms);
  world.heal();

  EXPECT_TRUE(ready(use).started->node.ends_with("-lock-0000000000"));
  EXPECT_EQ(use.started->token, raw(call(op::Exists{use.started->node}).stat.czxid));
  EXPECT_EQ(children("/lock").size(), 3U);
}

TEST_P(Holds, NodesAreDeletedInTheBackgroundAfterAReleaseWhileCutOff) {
  RecipeProbe& holder = ready(lock(connect()));
  const SessionId session = holder.client->session().id;
  RecipeProbe& rival = lock(connect());
  cut_off(*holder.client);
  EXPECT_TRUE(is_ok(world.await(holder.close())));
  queue(rival);
  world.heal();
  ready(rival);
  EXPECT_EQ(holder.client->session().id, session);
}

TEST_P(Holds, NodesAreDeletedInTheBackgroundAfterGivingUpOnACreateInFlight) {
  call(op::Create{"/lock"});
  for (const bool by_timeout : {false, true}) {
    ClientProcess& client = connect();
    const SessionId session = client.session().id;
    drop_replies(client);
    RecipeProbe& use = lock(client, "/lock", by_timeout ? 100ms : kForever);
    if (!by_timeout) {
      use.close();
    }
    EXPECT_TRUE(is(outcome(use), by_timeout ? Status::timeout : Status::cancelled));
    EXPECT_EQ(children("/lock").size(), 3U);
    world.await(ready(lock(connect())).close());
    EXPECT_EQ(client.session().id, session);
  }
}

TEST_P(Holds, ALeaderWhoOutlastsAnOutageHasLostItsTerm) {
  RecipeProbe& old_leader = ready(lead(connect(), "old"));
  RecipeProbe& observer = ready(watch_leader(connect()));
  EXPECT_EQ(observer.values(), Names{"old"});
  EXPECT_EQ(raw(observer.views.back().entries.begin()->second->stat.czxid),
            old_leader.started->token);
  RecipeProbe& rival = queue(lead(connect(), "rival"));

  std::ranges::for_each(world.servers(), &ServerProcess::kill);
  world.run_for(15s);
  EXPECT_TRUE(old_leader.lost.ready());
  std::ranges::for_each(world.servers(), &ServerProcess::start);
  RecipeProbe& again = lead(*old_leader.client, "again");
  ready(rival);
  queue(again);
  world.await("the observer", [&] { return observer.values() == Names{"rival"}; });

  again.close();
  rival.close();
  world.await("no leader", [&] { return observer.values().empty(); });
}

TEST_P(Holds, AParentStaysOnceItIsGivenDataOrAnAcl) {
  ClientProcess& client = connect();
  for (const char* path : {"/unused/lock", "/data/lock", "/acl/lock"}) {
    ready(lock(client, path));
  }
  const std::array acl{client::Acl{protocol::permission::kAll, "ip", "0.0.0.0/0"}};
  call(op::SetData{"/data", "for a while"});
  call(op::SetData{"/data", ""});
  call(op::SetAcl{"/acl/lock", acl});
  call(op::Create{"/asked", "", protocol::CreateMode::container});
  call(op::SetData{"/asked", "goes with its container"});
  world.call(client, op::Create{"/asked/child", "", protocol::CreateMode::ephemeral});
  expire(client);
  world.run_for(3s);

  // Without extensions the client cannot ask for such parents, so it leaves persistent ones.
  const Names kept{"acl", "data", "zookeeper"};
  EXPECT_EQ(children("/"), GetParam() ? kept : (Names{"acl", "data", "unused", "zookeeper"}));
  EXPECT_EQ(children("/acl"), Names{"lock"});
}

TEST_P(Holds, AHoldersWritesDoNotOutliveItsSession) {
  call(op::Create{"/balance", "0"});
  ClientProcess& client = connect();
  ready(lock(client));
  cut_off(client);
  const RecipeProbe& config = set_config(client, "/balance", "1");
  const auto plain = client.submit(op::SetData{"/balance", "2"});
  expire(client);
  world.heal();
  EXPECT_TRUE(is(world.await(plain), Status::session_expired));
  EXPECT_TRUE(is(outcome(config), Status::session_expired));
  EXPECT_EQ(call(op::GetData{"/balance"}).data, "0");
}

TEST_P(Holds, ManyContendersWaitInTheirClientAndAreServedInOrder) {
  RecipeProbe& holder = ready(lock(connect()));
  ClientProcess& client = connect();
  std::vector<RecipeProbe*> crowd(100);
  std::ranges::generate(crowd, [&] { return &lock(client); });
  EXPECT_TRUE(is(outcome(lock(client, "/lock", 1s)), Status::timeout, "earlier contenders"));
  EXPECT_EQ(children("/lock").size(), 3U * (1 + 64));

  holder.close();
  for (RecipeProbe* use : crowd) {
    ready(*use).close();
  }
  world.await("the releases", [&] { return client.recipes().open_count() == 0; });
}

TEST_P(Holds, AWaitForTheClientsOwnHoldSaysSo) {
  ClientProcess& client = connect();
  ready(lock(client));
  EXPECT_TRUE(is(outcome(lock(client, "/lock", 1s)), Status::timeout, "holds it already"));
  EXPECT_EQ(outcome(lock(connect(), "/lock", 1s)).detail.find("already"), std::string::npos);
}

TEST_P(Holds, ASemaphoreRefusesAnotherNumberOfPermitsWhileItIsInUse) {
  RecipeProbe& first = ready(lease(connect(), 2));
  for (const std::int32_t permits : {1, 3}) {
    EXPECT_TRUE(is(outcome(lease(connect(), permits)), Status::bad_arguments, "with 2 permits"));
  }
  world.await(first.close());
  ready(lease(connect(), 3));
  EXPECT_EQ(children("/pool/leases").size(), 1U);
}

TEST_P(Holds, ALateReleaseHarmsNobodyUnderARecreatedParent) {
  RecipeProbe& former = ready(lock(connect(), "/locks/order-1"));
  cut_off(*former.client);
  for (const std::string& name : children("/locks/order-1")) {
    call(op::Remove{join("/locks/order-1", name)});
  }
  if (!GetParam()) {  // These parents are persistent.
    call(op::Remove{"/locks/order-1"});
    call(op::Remove{"/locks"});
  }
  world.run_for(2s);
  ASSERT_TRUE(is(call(op::Exists{"/locks"}), Status::no_node));

  RecipeProbe& current = ready(lock(connect(), "/locks/order-1"));
  EXPECT_EQ(sequence_of(current.started->node), sequence_of(former.started->node));
  EXPECT_GT(current.started->token, former.started->token);
  former.close();
  world.heal();
  world.await("the release", [&] { return former.client->recipes().open_count() == 0; });
  EXPECT_EQ(children("/locks/order-1").size(), 3U);
  EXPECT_TRUE(current.active());
}

TEST_P(Holds, AParentWhoseNumbersAreUsedUpIsRenewed) {
  const std::array acl{client::Acl{protocol::permission::kAll, "ip", "0.0.0.0/0"},
                       client::Acl{protocol::permission::kAll, "world", "anyone"}};
  call(op::Create{.path = "/lock", .data = "kept", .acl = acl});
  RecipeProbe& holder = ready(lock(connect()));
  ClientProcess& client = connect();
  Recipes short_of_numbers(client.client(), {.sequence_limit = 3});
  Pending<StartResult> started;
  client.in_turn(
      [&] { short_of_numbers.lock("/lock", LockMode::exclusive, "", {.done = started}, {}); });
  settle();
  EXPECT_FALSE(started.ready());

  holder.close();
  EXPECT_EQ(sequence_of(world.await(started).node), 0);
  EXPECT_GT(started->token, holder.started->token);
  EXPECT_EQ(call(op::GetData{"/lock"}).data, "kept");
  EXPECT_EQ(call(op::GetAcl{"/lock"}).acl.size(), 2U);
}

class ExhaustedQueue : public RecipeTest {
 protected:
  ExhaustedQueue() : RecipeTest({.voters = 1, .start = false}) {}
};
INSTANTIATE_TEST_SUITE_P(Extensions, ExhaustedQueue, testing::Bool());

TEST_P(ExhaustedQueue, IsRenewedEvenIfOthersTookItsLastNumber) {
  auto backup = sim::backup_with("/lock");
  tree::Attributes attributes = backup->tree().find("/lock")->attributes();
  attributes.children_created = std::numeric_limits<std::int32_t>::max();
  sim::mutable_tree(*backup).overwrite("/lock", "", attributes);
  sim::restore(world.server(1), std::move(backup));
  world.start_all();
  EXPECT_EQ(sequence_of(ready(lock(connect())).started->node), 0);
}

TEST_P(Holds, ASemaphoreAdmitsItsPermitsAndKeepsOneWaiterAmongTheLeases) {
  RecipeProbe& first = ready(lease(connect(), 2, 0s));
  RecipeProbe& second = ready(lease(connect(), 2, 0s));
  EXPECT_TRUE(is(outcome(lease(connect(), 2, 0s)), Status::timeout, "2 permits"));
  RecipeProbe& third = queue(lease(connect(), 2));
  RecipeProbe& fourth = queue(lease(connect(), 2));
  EXPECT_EQ(children("/pool/leases").size(), 3U);
  EXPECT_EQ(children("/pool/locks").size(), 2U);

  second.close();
  ready(third);
  queue(fourth);
  expire(*first.client);
  ready(fourth);
  EXPECT_TRUE(is(world.await(first.lost), Status::lock_lost));
  EXPECT_TRUE(children("/pool/locks").empty());
}

TEST_P(Holds, ASemaphoreIsNotGrantedToASessionThatEndedAsItReleasedTheMutex) {
  RecipeProbe& first = ready(lease(connect(), 1));
  RecipeProbe& waiter = queue(lease(connect(), 1));
  first.close();
  world.await("the gate to be left", [this] {
    return world.leader()->replica().state().tree().find("/pool/locks")->child_count() == 0;
  });
  cut_off(*waiter.client);
  expire(*waiter.client);
  RecipeProbe& rival = ready(lease(connect(), 1));
  world.heal();
  world.run_for(5s);
  EXPECT_FALSE(waiter.started.ready());

  rival.close();
  EXPECT_TRUE(ready(waiter).active());
}

TEST_P(Holds, SeveralLocksAreOneHoldWhoseTokenRisesOnEach) {
  RecipeProbe& right = ready(lock(connect(), "/right"));
  RecipeProbe& both = queue(lock_all(connect(), {"/right", "/left", "/right"}));
  RecipeProbe& reversed = queue(lock_all(connect(), {"/left", "/right"}));
  RecipeProbe& left = queue(lock(connect(), "/left"));
  right.close();
  EXPECT_GT(ready(both).started->token, right.started->token);
  EXPECT_TRUE(is_ok(fenced_write(both)));
  both.close();
  EXPECT_GT(ready(reversed).started->token, both.started->token);

  // The servers refuse a write even before the holder hears that its second lock is gone.
  settle();
  drop_replies(*reversed.client);
  for (const std::string& name : children("/right")) {
    call(op::Remove{join("/right", name)});
  }
  const auto version = call(op::Exists{"/"}).stat.version;
  EXPECT_TRUE(is_ok(reversed.check()));
  EXPECT_FALSE(fenced_write(reversed).ok());
  EXPECT_EQ(call(op::Exists{"/"}).stat.version, version);
  EXPECT_TRUE(is(world.await(reversed.lost), Status::lock_lost));
  EXPECT_GT(ready(left).started->token, reversed.started->token);
}

TEST_P(Holds, SeveralLocksLeaveNothingAfterALostReplyOrABadPath) {
  ready(lock(connect(), "/left"));
  ready(lock(connect(), "/right"));
  ClientProcess& client = connect();
  EXPECT_TRUE(is(outcome(lock_all(client, {"/left", "right"})), Status::bad_arguments, "right"));
  EXPECT_TRUE(is(outcome(lock_all(client, {})), Status::bad_arguments));
  drop_replies(client);
  RecipeProbe& waiter = lock_all(client, {"/left", "/right"});
  world.run_for(15s);
  EXPECT_EQ(children("/right").size(), 6U);
  world.await(waiter.close());
  EXPECT_EQ(children("/left").size() + children("/right").size(), 6U);
}

TEST_P(Holds, AnOwnerEntersAgainAndItsLastHoldFreesTheLock) {
  constexpr OwnerId kOwner{7};
  ClientProcess& client = connect();
  RecipeProbe& outer = ready(lock_all(client, {"/left", "/right"}, kOwner));
  RecipeProbe& other = queue(lock_all(client, {"/left"}, OwnerId{8}));
  RecipeProbe& inner = ready(lock_all(client, {"/right"}, kOwner, LockMode::shared));
  EXPECT_EQ(inner.started->token, outer.started->token);
  EXPECT_TRUE(is(outcome(lock_all(client, {"/left", "/up"}, kOwner)), Status::bad_arguments,
                 "wait for itself"));
  EXPECT_TRUE(is_ok(world.await(outer.close())));
  queue(other);
  EXPECT_TRUE(is_ok(fenced_write(inner)));
  inner.close();
  ready(other);

  RecipeProbe& reader = ready(lock_all(client, {"/lock"}, kOwner, LockMode::shared));
  RecipeProbe& nested = ready(lock_all(client, {"/lock"}, kOwner, LockMode::shared));
  EXPECT_TRUE(is(outcome(lock_all(client, {"/lock"}, kOwner)), Status::bad_arguments, "upgraded"));
  call(op::Remove{reader.started->node});
  world.await(reader.lost);
  world.await(nested.lost);
  EXPECT_TRUE(is(outcome(lock_all(client, {"/lock"}, kOwner)), Status::lock_lost));
  settle();
  EXPECT_TRUE(children("/lock").empty());
}

TEST_P(Holds, ListEachContenderOnceWhateverItsLibrary) {
  EXPECT_TRUE(is_ok(contenders("/lock")));
  RecipeProbe& reader = ready(read_lock(connect()));
  create_foreign("zz__rlock__");
  RecipeProbe& writer = queue(lock(connect()));
  create_foreign("_c_z-__READ__");
  const client::Reply listed = contenders("/lock");
  std::vector<std::pair<Bytes, std::int64_t>> found;
  found.reserve(listed.results.size());
  for (const client::Reply& contender : listed.results) {
    found.emplace_back(contender.data.value_or(""), contender.count);
  }
  EXPECT_EQ(found,
            (decltype(found){{Bytes(reader.client->name()), kContenderHolds | kContenderShared},
                             {"", kContenderHolds | kContenderShared},
                             {Bytes(writer.client->name()), 0},
                             {"", kContenderShared}}));
  ready(lease(connect(), 2));
  EXPECT_TRUE(is(contenders("/pool"), Status::bad_arguments, "semaphore"));
}

TEST_P(Holds, EndWithTheirClient) {
  RecipeProbe& holder = ready(lock(connect()));
  RecipeProbe& waiter = queue(lock(*holder.client));
  holder.client->in_turn([&] { holder.client->client().close(1s); });
  EXPECT_TRUE(is(holder.check(), Status::lock_lost));
  EXPECT_TRUE(is(outcome(waiter), Status::closed));
  world.await(holder.lost);
  EXPECT_TRUE(is(world.await(holder.close()), Status::lock_lost));
  EXPECT_TRUE(is(outcome(lock(*holder.client)), Status::closed));
  EXPECT_TRUE(children("/lock").empty());
}

}  // namespace
}  // namespace covey::recipes
