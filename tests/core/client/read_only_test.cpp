// Tests entering and leaving read-only mode, against scripted frames.

#include "tests/core/client/script.hpp"

namespace covey::client {
namespace {

using namespace std::chrono_literals;
using protocol::Error;
using protocol::Opcode;

constexpr SessionId kThrowaway{0x77};

class ReadOnly : public testing::Test {
 protected:
  void await_dial() {
    for (const std::size_t before = script.dials.size(); script.dials.size() == before;) {
      script.pass(1ms);
    }
  }
  void decline() {
    script.turn([&] { script.client().connected(script.dials.back().connection); });
    script.hang_up();
  }
  // Of a, b and c, only b runs, and it has no quorum. When this returns, the client is dialling b
  // again.
  void lose_the_quorum() {
    script.hang_up();
    decline();
    script.hang_up();
    script.hang_up();
    await_dial();
    ASSERT_EQ(script.dials.back().server, 1U);
  }
  void accept_read_only() { script.accept(Script::kZooKeeper, 10'000, kThrowaway, true); }
  void fall_back() {
    script.accept();
    lose_the_quorum();
    accept_read_only();
  }
  void answer_probe(BytesView answer) {
    const ConnectionId probe = script.probe_dials.back().connection;
    script.turn([&] { script.client().connected(probe); });
    EXPECT_EQ(script.client().output(probe), "isro");
    for (const char& byte : answer) {
      script.turn([&] { script.client().receive(probe, {&byte, 1}); });
    }
  }

  Script script{{.allow_read_only = true}};
};

TEST_F(ReadOnly, IsALastResortAndNeverSendsTheSessionId) {
  script.accept();
  EXPECT_EQ(script.connect_request().read_only, false);
  lose_the_quorum();
  accept_read_only();
  EXPECT_EQ(script.connect_request().read_only, true);
  EXPECT_EQ(script.connect_request().session, SessionId{});
  EXPECT_EQ(script.state(), State::read_only);
  EXPECT_EQ(script.client().session().id, Script::kSession);
  EXPECT_EQ(script.client().session_deadline(), script.now());
}

TEST_F(ReadOnly, SendsOnlyReadsThatNeedNoSession) {
  script.accept();
  const auto sent = script.submit(op::Remove{"/sent"});
  lose_the_quorum();
  const auto queued = script.submit(op::Exists{"/queued"}, {.session = Script::kSession});
  accept_read_only();
  EXPECT_TRUE(is(sent->value(), Status::outcome_unknown));
  EXPECT_TRUE(is(queued->value(), Status::read_only, "b:2 has no quorum"));
  EXPECT_TRUE(is(script.submit(op::Remove{"/new"})->value(), Status::read_only, "/new"));
  EXPECT_TRUE(is(script.submit(op::GetEphemerals{})->value(), Status::read_only));

  script.submit(op::Exists{"/"});
  EXPECT_EQ(script.request().header.opcode, Opcode::exists);
}

TEST_F(ReadOnly, ReadsOnWhileItLooksForAQuorumAndThenResumesItsSession) {
  fall_back();
  script.pass(2s);
  ASSERT_EQ(script.probe_dials.size(), 1U);  // c is silent.
  const auto read = script.submit(op::Exists{"/"});
  script.reply(script.request(), Error::ok, 9, protocol::Stat{});
  EXPECT_TRUE(is_ok(read->value()));

  script.pass(1s);
  ASSERT_EQ(script.probe_dials.back().server, 0U);
  answer_probe("null");
  script.pass(250ms);
  answer_probe("ro");
  EXPECT_EQ(script.state(), State::read_only);
  script.pass(250ms);
  answer_probe("rw");
  EXPECT_EQ(script.state(), State::lost);
  EXPECT_EQ(script.dials.back().server, 2U);

  script.accept();
  EXPECT_EQ(script.state(), State::connected);
  EXPECT_EQ(script.connect_request().session, Script::kSession);
  EXPECT_EQ(script.connect_request().last_zxid_seen, Zxid{9});
  const std::size_t probe_dials = script.probe_dials.size();
  script.pass(1s);
  EXPECT_EQ(script.probe_dials.size(), probe_dials);
}

TEST_F(ReadOnly, KeepsItsSessionIfTheServerHasJustFoundAQuorum) {
  script.accept();
  lose_the_quorum();
  script.accept(Script::kCovey, 10'000, kThrowaway);
  EXPECT_EQ(script.state(), State::suspended);
  EXPECT_EQ(script.dials.back().server, 1U);
  script.accept();
  EXPECT_EQ(script.connect_request().session, Script::kSession);
  EXPECT_EQ(script.state(), State::connected);
}

TEST_F(ReadOnly, ARefusalThereDoesNotEndTheSession) {
  script.accept();
  lose_the_quorum();
  script.accept(Script::kZooKeeper, 0);
  EXPECT_EQ(script.state(), State::suspended);
  EXPECT_EQ(script.client().session().id, Script::kSession);
}

TEST(ReadOnlyServers, AreLeftUnlessTheOptionIsSet) {
  Script script;
  script.accept(Script::kZooKeeper, 10'000, kThrowaway, true);
  EXPECT_EQ(script.state(), State::connecting);
  EXPECT_TRUE(is(script.client().unavailability(), Status::unavailable, "read-only"));
}

}  // namespace
}  // namespace covey::client
