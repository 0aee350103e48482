// Real servers whose loop a test holds, while their other threads run on.

#include <gtest/gtest.h>

#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/net/shared_key.hpp"
#include "core/os/files.hpp"
#include "core/os/socket.hpp"
#include "core/runtime/server/loop.hpp"
#include "core/runtime/server/server.hpp"
#include "tests/core/support/support.hpp"

namespace covey::test {
namespace {

// What the driver did between the ends of two turns.
struct Traffic {
  std::vector<ConnectionId> read;
  std::vector<ConnectionId> written;
  std::size_t bytes_written = 0;
};

// A server that records its log and the traffic of each turn.
class ObservedServer {
 public:
  explicit ObservedServer(const config::Source& source)
      : server_(config::load(os::read_file, source, {}),
                {.logger = Logger([this](LogLevel /*level*/, std::string_view line) {
                   const std::scoped_lock lock(mutex_);
                   log_ += text("{}\n", line);
                 }),
                 .connect_launcher = [this](runtime::Loop& loop) {
                   loop_ = &loop;
                   return std::make_unique<Recorder>(*this);
                 }}) {}
  ~ObservedServer() {
    release();
    server_.stop();
  }

  // Returns once the loop is inside a handler, where it stays until release().
  void hold() {
    std::promise<void> held;
    const std::future<void> is_held = held.get_future();
    net::asio::post(loop_->io(), [held = std::move(held),
                                  released = released_.emplace().get_future()]() mutable {
      held.set_value();
      released.wait();
    });
    is_held.wait();
  }
  void release() { released_.reset(); }

  // The loop must be held.
  std::vector<Traffic> take_turns() { return std::exchange(turns_, std::vector<Traffic>(1)); }

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] bool is_leader() const {
    return ask_word(address_, "srvr").find("Mode: leader") != std::string::npos;
  }
  std::string take_log() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(log_, {});
  }

 private:
  struct Recorder : runtime::ReplicaDecorator {
    explicit Recorder(ObservedServer& server) : owner(server) {}

    bool wants_input(ConnectionId id) override { return owner.loop_->replica().wants_input(id); }
    void receive(ConnectionId id, BytesView bytes) override {
      owner.turns_.back().read.push_back(id);
      owner.loop_->turn().receive(id, bytes);
    }
    BytesView output(ConnectionId id) override { return owner.loop_->replica().output(id); }
    bool sent(ConnectionId id, std::size_t bytes) override {
      if (bytes > 0) {
        owner.turns_.back().written.push_back(id);
        owner.turns_.back().bytes_written += bytes;
      }
      return owner.loop_->replica().sent(id, bytes);
    }
    bool is_blocked(ConnectionId /*id*/) override { return false; }
    void rewrite(server::Effects& /*effects*/) override { owner.turns_.emplace_back(); }

    ObservedServer& owner;
  };

  std::mutex mutex_;
  std::string log_;
  runtime::Loop* loop_ = nullptr;
  std::vector<Traffic> turns_ = std::vector<Traffic>(1);
  std::optional<std::promise<void>> released_;
  runtime::Server server_;
  std::string address_ = server_.address();
  std::jthread thread_{[this] { server_.run(); }};
};

// The parameter says whether the links use TLS.
class BusyLeader : public testing::TestWithParam<bool> {
 public:
  static constexpr Milliseconds kElectionTimeout{300};

  BusyLeader() {
    std::vector<config::Setting> settings{
        {"clientPort", "0"}, {"electionTimeoutMs", text("{}", kElectionTimeout.count())}};
    if (GetParam()) {
      net::write_key_file(temp.path("key"));
      settings.push_back({"quorum.keyFile", temp.path("key")});
    }
    for (int id = 1; id <= 3; ++id) {
      const int port = ports.emplace_back(os::reserve_port()).number;
      settings.push_back({text("server.{}", id), text("127.0.0.1:{}:{}", port, id)});
    }
    for (int id = 1; id <= 3; ++id) {
      temp.write(text("{}/myid", id), text("{}", id));
      config::Source source{.overrides = settings};
      source.overrides.push_back({"dataDir", temp.path(text("{}", id))});
      servers.emplace_back(source);
    }
  }

  void SetUp() override {
    for (const ObservedServer& server : servers) {
      ASSERT_TRUE(eventually(
          [&] { return ask_word(server.address(), "srvr").find("Mode:") != Bytes::npos; }));
    }
    for (ObservedServer& server : servers) {
      if (server.is_leader()) {
        leader = &server;
      } else {
        followers.push_back(&server);
      }
      server.take_log();
    }
    ASSERT_EQ(followers.size(), 2);
  }

  TempDirectory temp;
  std::vector<os::ReservedPort> ports;
  std::deque<ObservedServer> servers;
  ObservedServer* leader = nullptr;
  std::vector<ObservedServer*> followers;
};

TEST_P(BusyLeader, IsNotReplacedAfterThreeElectionTimeouts) {
  Session session(followers[0]->address());
  leader->hold();
  session.send_create("/meanwhile");
  std::this_thread::sleep_for(3 * kElectionTimeout);
  leader->release();
  EXPECT_EQ(session.outcome(), protocol::Error::ok);
  EXPECT_TRUE(leader->is_leader());
  for (ObservedServer& server : servers) {
    EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "lost the link", server.take_log());
  }
}

TEST_P(BusyLeader, IsReplacedIfItsLoopIsStuck) {
  leader->hold();
  ASSERT_TRUE(eventually([&] { return followers[0]->is_leader() || followers[1]->is_leader(); }));
  EXPECT_TRUE(Session(followers[0]->address()).create("/without"));
  EXPECT_CONTAINS(leader->take_log(), "The event loop has been stuck for 1200 ms");
}

INSTANTIATE_TEST_SUITE_P(PlainAndTls, BusyLeader, testing::Bool());

class Crowd : public testing::Test {
 public:
  Crowd() { os::raise_descriptor_limit(); }

  std::vector<Traffic> take_turns() {
    server.hold();
    std::vector<Traffic> turns = server.take_turns();
    server.release();
    return turns;
  }

  TempDirectory temp;
  ObservedServer server{
      {.overrides = {
           {"dataDir", temp.path("data")}, {"clientPort", "0"}, {"maxClientCnxns", "0"}}}};
  std::deque<Session> sessions;
};

TEST_F(Crowd, ATurnReadsAndWritesABoundedNumberOfSockets) {
  constexpr std::size_t kSessions = 700;
  while (sessions.size() < kSessions) {
    sessions.emplace_back(server.address(), Credentials{});
  }
  for (Session& session : sessions) {
    ASSERT_TRUE(session.await_handshake());
  }
  server.hold();
  server.take_turns();
  for (Session& session : sessions) {
    session.socket.send(
        session.request(protocol::Opcode::exists, protocol::ReadRequest{"/", false}));
  }
  server.release();
  for (Session& session : sessions) {
    ASSERT_EQ(session.outcome(), protocol::Error::ok);
  }
  std::size_t most_read = 0;
  for (const Traffic& turn : take_turns()) {
    most_read = std::max(most_read, turn.read.size());
    EXPECT_LE(turn.written.size(), 512);
  }
  EXPECT_EQ(most_read, 512);
}

TEST_F(Crowd, ALightClientDoesNotWaitForLargeReplies) {
  constexpr std::size_t kSessions = 100;
  const Bytes value(500 * kKiB, 'v');
  while (sessions.size() < kSessions) {
    sessions.emplace_back(server.address());
  }
  Session light(server.address());
  ASSERT_TRUE(light.create("/large", value));
  server.hold();
  server.take_turns();
  for (Session& session : sessions) {
    session.socket.send(
        session.request(protocol::Opcode::get_data, protocol::ReadRequest{"/large", false}));
  }
  light.socket.send(light.request(protocol::Opcode::ping));
  server.release();
  ASSERT_TRUE(light.frame());
  for (Session& session : sessions) {
    ASSERT_TRUE(session.frame().value_or("").find(value) != Bytes::npos);
  }
  std::optional<ConnectionId> last_accepted;
  std::size_t bytes_before_ping = 0;
  bool is_answered = false;
  for (const Traffic& turn : take_turns()) {
    EXPECT_LE(turn.bytes_written, 3 * kMiB);
    is_answered = is_answered || std::ranges::count(turn.written, last_accepted) > 0;
    bytes_before_ping += is_answered ? 0 : turn.bytes_written;
    if (!turn.read.empty()) {
      last_accepted = std::ranges::max(turn.read);
    }
  }
  EXPECT_TRUE(is_answered);
  EXPECT_LE(bytes_before_ping, kSessions * value.size() / 4);
}

}  // namespace
}  // namespace covey::test
