// Tests dialling, heartbeats and the end of a session, against scripted frames.

#include "tests/core/client/script.hpp"

namespace covey::client {
namespace {

using namespace std::chrono_literals;
using protocol::Error;
using protocol::Opcode;

void refuse_dials_for(Script& script, Duration time) {
  std::size_t refused = script.dials.size() - 1;
  for (const Instant end = script.now() + time; script.now() < end;) {
    if (refused < script.dials.size()) {
      ++refused;
      script.hang_up("refused by " + script.dials.back().address.host);
    } else {
      script.pass(1ms);
    }
  }
}

TEST(Dialling, TriesEveryServerAtOnceAndThenBacksOff) {
  Script script;
  script.accept();
  const Instant lost = script.now();
  script.hang_up();
  refuse_dials_for(script, 5s);

  for (std::size_t attempt = 1; attempt <= 3; ++attempt) {
    EXPECT_EQ(script.dials[attempt].server, attempt % 3);
    EXPECT_EQ(script.dial_times[attempt], lost);
  }
  EXPECT_GT(script.dial_times[4], lost);
  EXPECT_LT(script.dials.size(), 70U);
  EXPECT_GT(script.dial_times.back(), script.now() - 1s);
}

TEST(Dialling, BacksOffFromServersThatAcceptAndHangUp) {
  Script script;
  for (int attempt = 0; attempt < 4; ++attempt) {
    script.accept();
    script.hang_up();
  }
  EXPECT_EQ(script.dials.size(), 4U);
}

TEST(Dialling, AnUnreachableClusterGivesEachServersFailure) {
  Script script;
  std::optional<Reply> outcome;
  script.turn(
      [&] { script.client().await_connection(1s, [&](Reply&& reply) { outcome = reply; }); });
  refuse_dials_for(script, 1001ms);
  EXPECT_EQ(outcome.value().status, Status::unavailable);
  EXPECT_EQ(outcome.value().detail,
            "no server is available: a:1: refused by a; b:2: refused by b; c:3: refused by c");
}

TEST(Dialling, GivesUpOnSilenceAndOnOtherProtocols) {
  Script script;
  script.pass(2500ms);
  script.turn([&] { script.client().connected(script.dials.back().connection); });
  script.feed("HTTP/1.1 400 Bad Request\r\n");
  const Outcome outcome = script.client().unavailability();
  EXPECT_TRUE(is(outcome, Status::unavailable, "a:1: the attempt to connect timed out"));
  EXPECT_TRUE(is(outcome, Status::unavailable, "b:2: it does not speak"));
}

TEST(Heartbeats, TheDeadlineRunsFromTheSendingOfTheLastConfirmedPing) {
  Script script;
  const Instant start = script.now();
  script.accept();
  EXPECT_EQ(script.client().session_deadline(), start + 9s);

  script.pass(3100ms);
  script.requests();
  ASSERT_EQ(script.pings.size(), 3U);
  script.reply(script.pings[1], Error::ok, 0, protocol::Heartbeat{2});
  EXPECT_EQ(script.client().session_deadline(), start + 2s + 9s);
  // This ping was never sent.
  script.reply(script.pings[1], Error::ok, 0, protocol::Heartbeat{77});

  script.pass(start + 11s - 1us - script.now());
  EXPECT_EQ(script.state(), State::suspended);
  script.pass(1us);
  EXPECT_EQ(script.state(), State::lost);
  script.accept();
  EXPECT_EQ(script.state(), State::connected);
  EXPECT_EQ(script.connect_request().session, Script::kSession);
}

TEST(Heartbeats, OrdinaryRepliesConfirmNothing) {
  Script script;
  const Instant start = script.now();
  script.accept();
  while (script.state() == State::connected) {
    script.submit(op::Sync{});
    script.reply(script.request(), Error::ok, 1);
    script.pass(500ms);
  }
  EXPECT_EQ(script.client().session_deadline(), start + 9s);
  EXPECT_EQ(script.now(), start + 6s);
}

TEST(Heartbeats, ZooKeepersPingsAreAnsweredInOrder) {
  Script script;
  const Instant start = script.now();
  script.accept(Script::kZooKeeper);
  script.pass(2s);
  script.requests();
  EXPECT_EQ(script.pings.at(0).body, "");
  script.reply(script.pings[0], Error::ok, 0);
  EXPECT_EQ(script.client().session_deadline(), start + 1s + 9s);
}

TEST(Sessions, ANewSessionSyncsAndResendsOnlyReads) {
  Script script;
  script.accept();
  script.submit(op::Remove{"/a"});
  script.reply(script.request(), Error::ok, 42);
  script.hang_up();
  const auto bound = script.submit(op::Remove{"/old"}, {.session = Script::kSession});
  const auto write = script.submit(op::Remove{"/any"});
  script.submit(op::Exists{"/any"}, {.may_see_later_writes = true});

  script.accept(Script::kCovey, 0);
  EXPECT_EQ(script.state(), State::expired);
  EXPECT_TRUE(is(bound->value(), Status::session_expired));
  EXPECT_TRUE(is(write->value(), Status::session_expired));
  script.submit(op::Remove{"/new"});
  script.accept(Script::kCovey, 10'000, SessionId{0x52});
  EXPECT_EQ(script.connect_request().session, SessionId{});
  EXPECT_EQ(script.connect_request().last_zxid_seen, Zxid{42});
  const auto sent = script.requests();
  ASSERT_EQ(sent.size(), 3U);
  EXPECT_EQ(sent[0].header.opcode, Opcode::sync);
  EXPECT_EQ(sent[1].header.opcode, Opcode::exists);
  EXPECT_EQ(sent[2].serial.serial, 1U);
  EXPECT_EQ(sent[2].serial.answered, 0U);
}

TEST(Sessions, RefusedCredentialsEndTheClient) {
  Script script({.credentials = {{"nonsense", "secret"}}});
  const auto waiting = script.submit(op::Sync{});
  script.accept();
  script.reply(script.requests().at(0), Error::auth_failed, 0);
  EXPECT_EQ(script.state(), State::closed);
  EXPECT_TRUE(is(waiting->value(), Status::auth_failed, "nonsense"));
  EXPECT_EQ(waiting->value().detail.find("secret"), std::string::npos);
}

TEST(Sessions, CloseLetsEarlierCallsFinish) {
  Script script;
  script.accept();
  const auto earlier = script.submit(op::Remove{"/a"});
  script.turn([&] { script.client().close(1s); });
  EXPECT_TRUE(is(script.submit(op::Sync{})->value(), Status::closed));
  const auto sent = script.requests();
  EXPECT_EQ(sent.at(1).header.opcode, Opcode::close_session);
  script.reply(sent[0], Error::ok, 1);
  script.reply(sent[1], Error::ok, 2);
  EXPECT_TRUE(is_ok(earlier->value()));
  EXPECT_EQ(script.state(), State::closed);
  script.pass(1min);
  EXPECT_EQ(script.dials.size(), 1U);
}

TEST(Sessions, CloseDoesNotWaitForAClusterThatIsDown) {
  Script script;
  script.accept();
  script.hang_up();
  script.turn([&] { script.client().close(1min); });
  refuse_dials_for(script, 1ms);
  EXPECT_EQ(script.state(), State::closed);
}

}  // namespace
}  // namespace covey::client
