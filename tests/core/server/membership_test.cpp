#include "core/server/replication/membership.hpp"

#include <gtest/gtest.h>

#include "tests/core/tree/machine.hpp"

namespace covey::server {
namespace {

struct MembershipTest : testing::Test {
  void store(const protocol::Ensemble& ensemble) {
    machine.sequencer.set_ensemble(ensemble);
    machine.seal();
    machine.apply();
  }

  Options options{.ensemble = protocol::parse_ensemble("server.1=0.0.0.0:1:2\nserver.2=b:1:2")};
  tree::Machine machine;
  const tree::State& state = *machine.state;
};

TEST_F(MembershipTest, TheStoredListIsInForceOnlyWithReconfig) {
  const protocol::Ensemble stored = protocol::parse_ensemble("server.1=a:1:2\nserver.3=c:1:2");
  store(stored);
  const Membership membership(options);
  const zab::History history = membership.empty_history(state);
  EXPECT_EQ(membership.in_force(state).members, options.ensemble.members);
  EXPECT_TRUE(membership.conflicts_with(history));
  EXPECT_FALSE(membership.peers(state, history).contains(ServerId{3}));

  options.policy.reconfig = true;
  EXPECT_EQ(membership.in_force(state).members, stored.members);
  EXPECT_FALSE(membership.conflicts_with(history));
  EXPECT_FALSE(membership.peers(state, history).at(ServerId{2}).is_member);
  EXPECT_TRUE(membership.peers(state, history).at(ServerId{3}).is_member);
}

TEST_F(MembershipTest, AWildcardIsStoredAsTheHostThatTheFirstPeerGave) {
  Membership membership(options);
  membership.learn_own_host("a");
  membership.learn_own_host("later");
  const protocol::Ensemble first = membership.list_to_store(state).value();
  EXPECT_EQ(first.find(options.id)->quorum.host, "a");
  store(first);
  EXPECT_FALSE(membership.list_to_store(state));
}

}  // namespace
}  // namespace covey::server
