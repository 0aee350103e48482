// Fuzzes the frames that clients send to a whole server, which decides, logs and applies them.

#include <array>

#include "core/base/byte_queue.hpp"
#include "core/base/codec.hpp"
#include "core/protocol/handshake.hpp"
#include "core/protocol/history.hpp"
#include "tests/fuzz/scripted_client.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::fuzz {
namespace {

using protocol::Opcode;

// A tag's lowest two bits choose the connection. These two are given a session as they open.
constexpr std::uint8_t kStock = 0;
constexpr std::uint8_t kExtended = 1;
constexpr std::uint8_t kBare = 2;
// Without these flags, a piece is the body of one frame, and shares a turn with the next piece.
constexpr std::uint8_t kUnframed = 4;
constexpr std::uint8_t kThenSettle = 8;
constexpr std::uint8_t kThenDisconnect = 16;
constexpr std::uint8_t kThenWait = 32;

server::Options sole_member() {
  return options_of(ServerId{1}, {"server.1=a:1:2;3"});  // A member can be reconfigured.
}

ConnectionId open(Server& server, unsigned kind) {
  const ConnectionId id = server.accept_client();
  if (kind < kBare) {
    Bytes hello;
    protocol::write_frame(hello,
                          protocol::ConnectRequest{.read_only = false, .extension_version = kind});
    server.receive(id, hello);
    server.settle();
  }
  return id;
}

template <typename... Body>
Bytes request(std::uint8_t tag, Opcode opcode, const Body&... body) {
  return piece(tag, encode(protocol::RequestHeader{1, opcode}, body...));
}

// Returns the requests that ScriptedClient does not make.
Bytes other_requests() {
  const std::vector<BytesView> paths{"/", "/a"};
  const protocol::WatcherRequest watcher{"/", protocol::WatcherType::any};
  return request(kStock, Opcode::auth, protocol::AuthRequest{0, "digest", kSuperLogin}) +
         request(kStock, Opcode::set_watches2, protocol::SetWatchesRequest{{}, paths, paths, paths},
                 protocol::PersistentWatches{paths, paths}) +
         request(kStock, Opcode::check_watches, watcher) +
         request(kStock, Opcode::remove_watches, watcher) +
         request(kStock | kThenSettle, Opcode::reconfig,
                 protocol::ReconfigRequest{
                     "server.2=[::1]:4:5:observer;b:6", "3", {}, protocol::kNoZxid}) +
         request(kStock, Opcode::read_history, protocol::ReadRequest{"/", true},
                 protocol::HistoryQuery{.with_acls = true, .with_callers = true}) +
         request(kStock | kThenSettle, Opcode::read_snapshot, protocol::ReadRequest{"/", false},
                 protocol::SnapshotQuery{protocol::kNoZxid}) +
         request(kExtended, Opcode::ping, protocol::Heartbeat{1}) +
         request(kStock, Opcode::close_session) + piece(kBare | kUnframed, "ruok");
}

Bytes requests_of_script(bool extensions, std::uint8_t connection) {
  sim::FakeDisk disk;
  Server server(disk, sole_member());
  ScriptedClient scripted(extensions);
  scripted.run_against(server);
  BytesView sent = scripted.sent;
  if (connection != kBare) {
    take_frame(sent);
    return frames_as_pieces(connection, sent) + request(connection | kThenWait, Opcode::ping);
  }
  scripted.lose_connection();  // It resumes its session on the next connection.
  const Bytes first = frames_as_pieces(kBare | kThenSettle, std::exchange(scripted.sent, {}));
  scripted.run_against(server);
  return first + frames_as_pieces(kBare + 1, scripted.sent);
}

std::vector<Bytes> seeds() {
  return {requests_of_script(false, kStock), requests_of_script(true, kExtended),
          requests_of_script(true, kBare), other_requests()};
}

std::pair<Zxid, std::uint64_t> outcome_of(const Server& server) {
  return {server.replica().report().applied, server.replica().fingerprint()};
}

bool run(Pieces pieces) {
  sim::FakeDisk disk;
  auto server = std::make_unique<Server>(disk, sole_member());
  std::array<ConnectionId, 4> connections{};
  bool understood = true;
  for (const auto [tag, bytes] : pieces) {
    const unsigned kind = tag % connections.size();
    ConnectionId& id = connections.at(kind);
    if (!server->is_open(id)) {
      understood = understood && id == ConnectionId{};
      id = open(*server, kind);
    }
    server->receive(id, (tag & kUnframed) != 0 ? Bytes{bytes} : framed(bytes));
    if ((tag & kThenDisconnect) != 0) {
      server->disconnect(id);
    }
    if ((tag & kThenSettle) != 0 || (tag & kThenWait) != 0) {
      server->advance_time((tag & kThenWait) != 0 ? kLongWait : Duration{});
    }
  }
  server->settle();
  const ConnectionId newcomer = open(*server, kStock);
  expect(server->replica().session_of(newcomer) != SessionId{}, "the server still serves");

  const auto before = outcome_of(*server);
  server.reset();
  const auto after = outcome_of(Server(disk, sole_member()));
  // A new leader may add a transaction of its own.
  expect(after == before || after.first > before.first, "the log gives the same state again");
  return understood;
}

}  // namespace

const Target kRequests{"requests", seeds, run};

}  // namespace covey::fuzz
