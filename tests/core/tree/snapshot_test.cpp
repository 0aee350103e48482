#include "core/tree/snapshot.hpp"

#include <gtest/gtest.h>

#include "core/base/check.hpp"
#include "core/base/text.hpp"
#include "tests/core/tree/machine.hpp"
#include "tests/sim/random.hpp"

namespace covey::tree {
namespace {

Step random_step(sim::Random& random, bool in_multi = false) {
  Bytes path;
  for (auto depth = random.between(1, 3); depth > 0; --depth) {
    path += text("/{}", random.below(3));
  }
  const auto version = static_cast<std::int32_t>(random.below(3)) - 1;
  switch (random.below(in_multi ? 6 : 8)) {
    case 0:
    case 1:
    case 2: return create(path, static_cast<protocol::CreateMode>(random.pick({0, 0, 0, 1, 3, 4})));
    case 3: return set(path, Bytes(random.below(9), 'v'), version);
    case 4:
    case 5: return remove(path, version);
    case 6:
      return set_acl(path,
                     {{static_cast<std::uint32_t>(random.between(29, 31)), "ip", "10.0.0.0/8"}});
    default: return multi({random_step(random, true), random_step(random, true)});
  }
}

void propose_at_random(Machine& machine, sim::Random& random) {
  if (random.one_in(40)) {
    machine.propose(close());
    machine.connect(raw(machine.session) + 1);
  } else {
    machine.propose(random_step(random));
  }
}

TEST(Overlay, DecisionsDoNotDependOnHowFarApplyingLags) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const auto fingerprint_with = [seed](std::size_t lag) {
      sim::Random random(seed);
      Machine machine;
      machine.connect(1);
      for (int step = 0; step < 400; ++step) {
        propose_at_random(machine, random);
        machine.apply(lag);
      }
      machine.apply();
      return fingerprint(*machine.state);
    };
    const std::uint64_t in_step = fingerprint_with(0);
    EXPECT_EQ(fingerprint_with(7), in_step) << "seed " << seed;
    EXPECT_EQ(fingerprint_with(1000), in_step) << "seed " << seed;
  }
}

TEST(Snapshot, IsTheStateAtOneZxidWhateverChangesDuringTheWalk) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    sim::Random random(seed);
    Machine machine;
    machine.connect(1);
    const auto change = [&](int steps) {
      for (int step = 0; step < steps; ++step) {
        propose_at_random(machine, random);
      }
      machine.apply();
    };
    for (int walk = 0; walk < 3; ++walk) {
      change(150);
      const std::uint64_t expected = fingerprint(*machine.state);
      SnapshotDecoder decoder(machine.state->applied());
      SnapshotEncoder encoder(*machine.state, 1);
      while (const auto part = encoder.next_part()) {
        decoder.add(*part);
        change(5);
      }
      const auto loaded = std::move(decoder).finish();
      ASSERT_NE(loaded, nullptr) << "seed " << seed;
      EXPECT_EQ(fingerprint(*loaded), expected) << "seed " << seed;
    }
  }
}

TEST(State, StopsAtAFailureOfMoreOperationsThanAMultiHas) {
  const Bytes changes = encode(Change{MultiFailure{protocol::Error::no_node, 0, 4'000'000'000}});
  Listener nobody;
  EXPECT_THROW(State::initial()->apply({Zxid{1}, {}, InternalTxn{}, changes}, nobody, false),
               BrokenInvariant);
}

TEST(Snapshot, WithoutAParentIsRefused) {
  const auto state = State::initial();
  SnapshotEncoder encoder(*state, 1);
  SnapshotDecoder decoder(Zxid{});
  encoder.next_part();  // This skips the root.
  while (const auto part = encoder.next_part()) {
    decoder.add(*part);
  }
  EXPECT_EQ(std::move(decoder).finish(), nullptr);
}

TEST(Snapshot, ThatNoServerCouldHaveWrittenIsRefused) {
  using Nodes = std::initializer_list<std::pair<BytesView, NodeKind>>;
  const auto is_accepted = [](Nodes nodes, std::uint64_t owner = 1) {
    SnapshotDecoder decoder(Zxid{1});
    decoder.add_session(SessionId{1}, {});
    decoder.add_node("/", "", {}, {.kind = NodeKind::persistent});
    for (const auto& [path, kind] : nodes) {
      decoder.add_node(path, "", {}, {.lifetime = owner, .kind = kind});
    }
    return std::move(decoder).finish() != nullptr;
  };
  const std::pair top{"/zookeeper", NodeKind::persistent};
  const std::pair members{"/zookeeper/config", NodeKind::persistent};
  EXPECT_TRUE(is_accepted({top, members, {"/a", NodeKind::ephemeral}}));
  EXPECT_FALSE(is_accepted({top, members, {"/a", NodeKind::ephemeral}}, /*owner=*/2));
  EXPECT_FALSE(is_accepted({top}));
  EXPECT_FALSE(is_accepted({top, {members.first, NodeKind::container}}));
  EXPECT_FALSE(is_accepted({{top.first, NodeKind::ephemeral}, members}));
  EXPECT_FALSE(is_accepted({top, members, {"/a", NodeKind{9}}}));
}

}  // namespace
}  // namespace covey::tree
