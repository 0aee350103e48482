// Tests calls and watches against scripted frames.

#include <array>
#include <limits>

#include "core/client/recursive_delete.hpp"
#include "tests/core/client/script.hpp"

namespace covey::client {
namespace {

using namespace std::chrono_literals;
using protocol::Error;
using protocol::Opcode;

constexpr protocol::Stat kStat{};

TEST(Calls, BadInputIsRefusedWithoutBeingSent) {
  Script script;
  script.accept();
  const auto refusal = [&](const Operation& request, const CallOptions& options = {}) {
    return script.submit(request, options)->value();
  };
  EXPECT_TRUE(is(refusal(op::GetData{"a"}), Status::bad_arguments, R"("a" must start with /)"));
  EXPECT_TRUE(is(refusal(op::Create{"/a/"}), Status::bad_arguments, "must not end with /"));
  EXPECT_TRUE(is(refusal(op::Remove{"/a\n"}), Status::bad_arguments, R"(/a\n)"));
  EXPECT_TRUE(is(refusal(op::Create{.path = "/a", .mode = protocol::CreateMode::ttl}),
                 Status::bad_arguments, "TTL"));
  EXPECT_TRUE(is(refusal(op::AddWatch{"/a"}), Status::bad_arguments, "needs a watcher"));
  EXPECT_TRUE(is(refusal(op::GetData{"/a"}, {.fence = std::array{std::string("/f")}}),
                 Status::bad_arguments, "fenced"));
  EXPECT_TRUE(is(refusal(op::SetData{"/a", Bytes(kMiB, 'x')}), Status::too_large, "1048575"));
  EXPECT_TRUE(script.requests().empty());
  EXPECT_EQ(script.state(), State::connected);
}

TEST(Calls, TheServersOwnLimitAppliesToCallsMadeBeforeConnecting) {
  Script script;
  const auto large = script.submit(op::SetData{"/a", Bytes(3000, 'x')});
  script.accept(protocol::Extensions{1, 2000, protocol::SessionRefusal::none});
  EXPECT_TRUE(is(large->value(), Status::too_large, "2000"));
  EXPECT_TRUE(script.requests().empty());
}

TEST(Calls, XidsWrapToOne) {
  Script script({.first_xid = std::numeric_limits<std::int32_t>::max()});
  script.accept();
  script.submit(op::Sync{});
  script.submit(op::Sync{});
  const auto sent = script.requests();
  EXPECT_EQ(sent.at(0).header.xid, std::numeric_limits<std::int32_t>::max());
  EXPECT_EQ(sent.at(1).header.xid, 1);
}

TEST(Calls, RepliesMayArriveByteByByte) {
  Script script;
  script.accept();
  const auto answer = script.submit(op::GetData{"/a"});
  Bytes frame;
  Writer(frame).write_frame(protocol::ReplyHeader{script.request().header.xid}, DataView{"value"},
                            kStat);
  for (const char byte : frame) {
    EXPECT_FALSE(answer->has_value());
    script.feed({&byte, 1});
  }
  EXPECT_EQ(answer->value().data, "value");
}

TEST(Calls, AWriteWaitsForEarlierReadsUnlessTheyAllowIt) {
  Script script;
  script.accept();
  script.submit(op::Exists{"/a"});
  script.submit(op::Remove{"/a"});
  script.reply(script.request(), Error::ok, 1, kStat);
  EXPECT_EQ(script.request().header.opcode, Opcode::remove);

  script.submit(op::Exists{"/b"}, {.may_see_later_writes = true});
  script.submit(op::Remove{"/b"});
  EXPECT_EQ(script.requests().size(), 2U);
}

TEST(Calls, WritesStayWithinTheWindow) {
  Script script;
  script.accept();
  for (std::size_t count = 0; count <= kWriteWindow; ++count) {
    script.submit(op::Remove{"/a"});
  }
  const auto sent = script.requests();
  ASSERT_EQ(sent.size(), kWriteWindow);
  script.reply(sent.front(), Error::ok, 1);
  const auto last = script.request();
  EXPECT_EQ(last.serial.serial, kWriteWindow + 1);
  EXPECT_EQ(last.serial.answered, 1U);

  Script large;
  large.accept();
  for (int count = 0; count < 3; ++count) {
    large.submit(op::SetData{"/a", Bytes(900 * kKiB, 'x')});
  }
  EXPECT_EQ(large.requests().size(), 2U);
}

TEST(Calls, AfterAReconnectComeCredentialsThenWatchesThenTheSameWrites) {
  Script script({.credentials = {{"digest", "u:p"}}});
  script.accept();
  script.reply(script.request(), Error::ok, 0);
  script.submit(op::Exists{"/w"}, {.watcher = script.client().add_watcher([](const auto&) {})});
  script.reply(script.request(), Error::no_node, 7);
  const auto write = script.submit(op::Remove{"/a"});
  const auto first = script.request();

  script.hang_up();
  script.accept();
  EXPECT_EQ(script.connect_request().session, Script::kSession);
  EXPECT_EQ(script.connect_request().last_zxid_seen, Zxid{7});
  const auto sent = script.requests();
  ASSERT_EQ(sent.size(), 3U);
  EXPECT_EQ(sent[0].header.xid, protocol::kAuthXid);
  EXPECT_EQ(sent[1].body, encode(protocol::SetWatchesRequest{Zxid{7}, {}, {"/w"}, {}}));
  EXPECT_EQ(sent[2].serial.serial, first.serial.serial);
  for (const auto& request : sent) {
    script.reply(request, Error::ok, 8);
  }
  EXPECT_TRUE(is_ok(write->value()));
}

TEST(Calls, AgainstZooKeeperALostReplyIsUnknownAndNoWriteOvertakesIt) {
  Script script;
  script.accept(Script::kZooKeeper);
  const auto sent = script.submit(op::Remove{"/a"});
  const auto read = script.submit(op::Exists{"/a"});
  const auto unsent = script.submit(op::Remove{"/b"});
  EXPECT_EQ(script.requests().at(0).body, encode(protocol::VersionedPathRequest{"/a", -1}));

  script.hang_up();
  EXPECT_TRUE(is(sent->value(), Status::outcome_unknown, "a:1: connection reset"));
  EXPECT_TRUE(is(unsent->value(), Status::unavailable));
  script.accept(Script::kZooKeeper);
  script.reply(script.request(), Error::no_node, 1);
  EXPECT_TRUE(is(read->value(), Status::no_node));
}

TEST(Calls, AWriteSentToCoveyIsNotRepeatedToZooKeeper) {
  Script script;
  script.accept();
  const auto write = script.submit(op::Remove{"/a"});
  script.hang_up();
  script.accept(Script::kZooKeeper);
  EXPECT_TRUE(is(write->value(), Status::outcome_unknown));
  EXPECT_TRUE(script.requests().empty());
}

TEST(Calls, TimeoutsAndCancellationsSayWhetherAWriteWasSent) {
  Script script;
  script.accept();
  const auto sent = script.submit(op::Remove{"/a"}, {.timeout = 100ms});
  const auto read = script.submit(op::Exists{"/a"}, {.timeout = 200ms});
  const auto unsent = script.submit(op::Remove{"/b"}, {.timeout = 50ms});
  const auto cancelled = script.submit(op::Remove{"/c"});
  script.turn([&] { script.client().cancel(script.last_call); });
  script.pass(200ms);
  EXPECT_TRUE(is(sent->value(), Status::outcome_unknown, R"(delete "/a")"));
  EXPECT_TRUE(is(read->value(), Status::timeout));
  EXPECT_TRUE(is(unsent->value(), Status::timeout));
  EXPECT_TRUE(is(cancelled->value(), Status::cancelled));

  for (const auto& late : script.requests()) {
    script.reply(late, Error::no_node, 1);
  }
  EXPECT_TRUE(script.requests().empty());
  EXPECT_EQ(script.state(), State::connected);
  EXPECT_EQ(script.client().open_items(), 0U);
}

TEST(Calls, ARefusalOfAResentWriteProvesNothingAboutItsFirstSending) {
  Script script;
  script.accept();
  const auto write = script.submit(op::Remove{"/a"});
  script.hang_up();
  script.accept();
  script.reply(script.request(), Error::session_expired, 1);
  script.accept(Script::kCovey, 0);
  EXPECT_TRUE(is(write->value(), Status::outcome_unknown, "expired"));
}

TEST(Calls, AnOversizedReplyFailsOnlyItsOwnCall) {
  Script script({.max_reply_bytes = 1000});
  script.accept();
  const auto listing = script.submit(op::GetChildren{"/wide"});
  const auto next = script.submit(op::Exists{"/a"});
  script.feed(encode(std::int32_t{1001}));
  EXPECT_TRUE(is(listing->value(), Status::too_large, "limit is 1000"));
  script.accept();
  script.reply(script.request(), Error::ok, 1, kStat);
  EXPECT_TRUE(is_ok(next->value()));
}

TEST(Calls, AMalformedReplyEndsTheConnectionAndTheCallIsSentAgain) {
  Script script;
  script.accept();
  const auto read = script.submit(op::GetData{"/a"});
  script.reply(script.request(), Error::ok, 1, std::int32_t{500});
  EXPECT_EQ(script.state(), State::suspended);
  script.accept();
  script.reply(script.request(), Error::ok, 1, DataView{}, kStat);
  EXPECT_TRUE(is_ok(read->value()));
  EXPECT_EQ(read->value().data, std::nullopt);
}

TEST(Calls, TheQueueIsBounded) {
  Script script({.max_queued_bytes = 1000});
  script.submit(op::SetData{"/a", Bytes(1000, 'x')});
  EXPECT_TRUE(is(script.submit(op::Sync{})->value(), Status::queue_full, "1000"));
}

TEST(RecursiveDeletes, ACancelledRemovalSendsNoMoreAndSaysWhetherItHadBegun) {
  for (const bool begun : {false, true}) {
    Script script;
    script.accept();
    Outcome outcome;
    const auto removal = std::make_shared<RecursiveDelete>(
        op::Remove{"/a"},
        [&](const Operation& step, Completion done) {
          script.client().submit(step, {}, std::move(done));
        },
        [&](Reply&& reply) { outcome = std::move(reply); });
    script.turn([&] { removal->start(); });
    script.reply(script.request(), Error::ok, 1, std::vector<BytesView>{"b"}, kStat);
    if (begun) {
      script.reply(script.request(), Error::ok, 1, std::vector<BytesView>{}, kStat);
    }
    script.turn([&] { removal->cancel(); });
    EXPECT_TRUE(is(outcome, begun ? Status::outcome_unknown : Status::cancelled));
    script.reply(script.request(), Error::no_node, 1);
    EXPECT_TRUE(script.requests().empty());
  }
}

TEST(Watches, AreRemovedFromTheServerWithTheirLastWatcher) {
  Script script;
  script.accept();
  int events = 0;
  const std::array watchers{script.client().add_watcher([&](const auto&) { events += 1; }),
                            script.client().add_watcher([&](const auto&) { events += 10; })};
  script.submit(op::Exists{"/a"}, {.watcher = watchers[0]});
  script.reply(script.request(), Error::ok, 1, kStat);

  // A removal now would come behind the second call, and undo its watch.
  script.submit(op::Exists{"/a"}, {.watcher = watchers[1]});
  script.turn([&] { script.client().remove_watcher(watchers[0]); });
  script.reply(script.request(), Error::ok, 1, kStat);
  EXPECT_TRUE(script.requests().empty());
  script.event(protocol::EventType::data_changed, "/a");
  script.event(protocol::EventType::data_changed, "/a");
  EXPECT_EQ(events, 10);

  script.submit(op::Exists{"/a"}, {.watcher = watchers[1]});
  script.turn([&] { script.client().remove_watcher(watchers[1]); });
  script.reply(script.request(), Error::ok, 1, kStat);
  const auto removal = script.request();
  EXPECT_EQ(removal.header.opcode, Opcode::remove_watches);
  script.reply(removal, Error::ok, 1);
  EXPECT_EQ(script.client().open_items(), 0U);
}

TEST(Watches, AnInterruptedRestorationStartsAgainFromTheSameZxid) {
  Script script;
  script.accept();
  const WatcherId watcher = script.client().add_watcher([](const auto&) {});
  for (const char letter : {'a', 'b', 'c'}) {
    script.submit(op::Exists{"/" + Bytes(50 * kKiB, letter)}, {.watcher = watcher});
    script.reply(script.request(), Error::ok, 5, kStat);
  }
  script.hang_up();
  script.accept();
  const auto batches = script.requests();
  ASSERT_EQ(batches.size(), 2U);
  script.reply(batches[0], Error::ok, 9);

  script.hang_up();
  script.accept();
  EXPECT_EQ(decode<protocol::SetWatchesRequest>(script.requests().at(1).body)->last_seen, Zxid{5});
}

}  // namespace
}  // namespace covey::client
