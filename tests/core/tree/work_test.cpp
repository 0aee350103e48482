// What a transaction costs, in counted work, must not grow with what it does not touch.

#include <gtest/gtest.h>

#include "core/base/text.hpp"
#include "core/tree/snapshot.hpp"
#include "tests/core/tree/machine.hpp"

namespace covey::tree {
namespace {

class WorkTest : public testing::Test, public Machine {
 protected:
  WorkTest() { connect(1); }

  Work work_of(const Step& step) {
    state->tree().take_work();
    EXPECT_EQ(run(step), protocol::Error::ok);
    return state->tree().take_work();
  }
  void add_children(BytesView parent, std::size_t count, protocol::CreateMode mode) {
    run(multi(std::vector(count, create(text("{}/", parent), mode))));
    ASSERT_GE(find(parent)->child_count(), count);
  }
  // Creates "/d/d/d..." under `top`, and returns that path.
  Bytes add_chain(BytesView top, int depth) {
    Bytes path;
    for (int level = 0; level < depth; ++level) {
      run(create(text("{}{}", top, path += "/d")));
    }
    return path;
  }
  void add_quota(BytesView root) {
    run(create(text("/zookeeper/quota{}/zookeeper_limits", root)));
    run(create(text("/zookeeper/quota{}/zookeeper_stats", root)));
  }
};

TEST_F(WorkTest, SettingAQuotaDoesNotWalkItsBranch) {
  run(create("/a"));
  run(create("/zookeeper/quota/a"));
  const Bytes stats = "/zookeeper/quota/a/zookeeper_stats";
  const Step toggle = multi({create(stats), remove(stats)});
  const Work when_empty = work_of(toggle);
  add_children("/a", 1000, protocol::CreateMode::persistent_sequential);
  EXPECT_LT(work_of(toggle), 2 * when_empty);
  run(create(stats));
  EXPECT_EQ(find(stats)->data(), "count=1001,bytes=0");
}

TEST_F(WorkTest, AQuotaFarAboveAChangeAddsLittle) {
  const Bytes deep = add_chain("", 200);
  const Work without = work_of(set(deep, "1"));
  add_chain("/zookeeper/quota", 1);
  add_quota("/d");
  EXPECT_LT(work_of(set(deep, "12")), 2 * without);
  EXPECT_EQ(find("/zookeeper/quota/d/zookeeper_stats")->data(), "count=200,bytes=2");
}

TEST_F(WorkTest, TheEndOfASessionDoesNotVisitEachNodesAncestors) {
  const Bytes deep = add_chain("", 200);
  add_children("/d", 1000, protocol::CreateMode::ephemeral_sequential);
  const Work shallow = work_of(close());
  connect(2);
  add_chain("/zookeeper/quota", 1);
  add_quota("/d");
  add_children(deep, 1000, protocol::CreateMode::ephemeral_sequential);
  EXPECT_LT(work_of(close()), 2 * shallow);
  EXPECT_EQ(find("/zookeeper/quota/d/zookeeper_stats")->data(), "count=200,bytes=0");
  EXPECT_EQ(find("/d")->descendant_count(), 199);
}

TEST_F(WorkTest, TheEndOfASessionDoesNotReadOrFreeItsNodesData) {
  struct Collector : Listener {
    void discard(std::shared_ptr<void> garbage) override { kept = std::move(garbage); }
    std::shared_ptr<void> kept;
  } collector;
  listener = &collector;
  const auto work_of_end = [this](std::size_t bytes) {
    connect(raw(session) + 1);
    for (int node = 0; node < 20; ++node) {
      const Bytes path = text("/{}", node);
      const Bytes own_acl = text("{}{}:x", Bytes(bytes / 10, 'u'), node);
      run(create(path, protocol::CreateMode::ephemeral));
      run(set(path, Bytes(bytes, 'x')));
      EXPECT_EQ(run(set_acl(path, {{31, "digest", own_acl}})), protocol::Error::ok);
    }
    return work_of(close());
  };
  const Work small = work_of_end(10);
  EXPECT_EQ(collector.kept, nullptr);
  EXPECT_LT(work_of_end(500'000), 2 * small);
  EXPECT_NE(collector.kept, nullptr);
}

TEST_F(WorkTest, ASnapshotAndANewLeaderBeginWithoutVisitingTheSessions) {
  for (std::uint64_t id = 2; id <= 2 * Sessions::kMaxShardSize; ++id) {
    connect(id);
  }
  apply();
  const std::uint64_t expected = fingerprint(*state);
  SnapshotDecoder decoder(state->applied());
  state->tree().take_work();
  SnapshotEncoder encoder(*state, 1000);
  const Sequencer next(*state, Epoch{9}, {}, {});
  EXPECT_LT(state->tree().take_work(), 10 * cost::kLookup);
  EXPECT_TRUE(next.is_live(SessionId{7}));

  // Sessions are resumed, closed and opened between the parts.
  for (std::uint64_t id = 1; const auto part = encoder.next_part(); id += 7) {
    EXPECT_LT(state->tree().take_work(), 100 * cost::kLookup);
    decoder.add(*part);
    connect(id);
    run(id % 2 == 0 ? close() : set("/", "x"));
    connect(id + 100'000);
    state->tree().take_work();
  }
  const auto copy = std::move(decoder).finish();
  ASSERT_NE(copy, nullptr);
  EXPECT_EQ(fingerprint(*copy), expected);
}

TEST_F(WorkTest, ASnapshotPassesNewerNodesInSteps) {
  SnapshotEncoder encoder(*state, kMiB);
  run(multi(std::vector(50'000, create("/n", protocol::CreateMode::persistent_sequential))));
  state->tree().take_work();
  int steps = 1;
  for (; !encoder.prepare_part(); ++steps) {
    EXPECT_LT(state->tree().take_work(), Milliseconds{1});
  }
  EXPECT_GT(steps, 2);
  EXPECT_TRUE(encoder.next_part());
  EXPECT_FALSE(encoder.next_part());
}

TEST_F(WorkTest, LargeValuesAreCounted) {
  run(create("/a"));
  const Work small = work_of(set("/a", "x"));
  EXPECT_GT(work_of(set("/a", Bytes(500'000, 'x'))), 50 * small);
  EXPECT_GT(work_of(remove("/a")), 50 * small);
}

TEST_F(WorkTest, AScanForReapableNodesSkipsOtherNodes) {
  run(create("/a"));
  add_children("/a", 1000, protocol::CreateMode::persistent_sequential);
  run(multi({create("/c", protocol::CreateMode::container), create("/c/x"), remove("/c/x")}));
  state->tree().take_work();
  EXPECT_EQ(reapable_nodes(state->tree()), std::vector<Bytes>{"/c"});
  EXPECT_LT(state->tree().take_work(), 10 * cost::kVisit);
}

}  // namespace
}  // namespace covey::tree
