// Fuzzes the frames that a peer sends to a leader, a follower, or an observer that needs a
// snapshot.

#include <array>

#include "core/base/check.hpp"
#include "core/server/replication/leader_forwarder.hpp"
#include "core/server/replication/peer_protocol.hpp"
#include "core/zab/messages.hpp"
#include "tests/fuzz/scripted_client.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::fuzz {
namespace {

// The first piece's tag chooses the listener, by its lowest two bits.
constexpr std::uint8_t kUnframed = 4;

struct Member {
  explicit Member(unsigned index) : server(disk, member_options(index)) {}

  static server::Options member_options(unsigned index) {
    auto options = options_of(ServerId{1 + index % 3},
                              {"server.1=a:1:2", "server.2=b:1:2", "server.3=c:1:2:observer"});
    options.history_bytes = 0;
    options.snapshot_log_bytes = options.segment_bytes = 256;
    options.snapshots_kept = 1;
    return options;
  }

  sim::FakeDisk disk;
  Server server;
};

// A connection between two members, which records what each has received.
class Link {
 public:
  Link(Server& caller, Server& called, ServerId called_id)
      : servers_{&caller, &called}, ends_{caller.connect_to(called_id), called.accept_peer()} {}

  void exchange_messages() {
    for (int quiet = 0, to = 0; quiet < 2; to = 1 - to) {
      const Bytes bytes = servers_.at(1 - to)->take_output(ends_.at(1 - to));
      received.at(to) += bytes;
      servers_.at(to)->receive(ends_.at(to), bytes);
      servers_.at(to)->settle();
      quiet = bytes.empty() ? quiet + 1 : 0;
    }
  }

  std::array<Bytes, 2> received;

 private:
  std::array<Server*, 2> servers_;
  std::array<ConnectionId, 2> ends_;
};

// No correct member forwards this request, whose session would expire in the turn that opens it.
// It comes in two fragments, with another frame between them.
Bytes session_without_timeout() {
  const Bytes request = encode(
      server::ForwardedRequest{tree::SessionRequest{{.session = SessionId{1}}, /*is_new=*/true}});
  const Bytes message =
      encode(zab::Message{zab::ToLeader{Epoch{1}, zab::ForwardedRequests{request}}});
  const auto frame = [](const server::PeerFrame& content) { return piece(0, encode(content)); };
  const std::size_t half = message.size() / 2;
  return frame(server::Fragment{BytesView{message}.substr(0, half), /*is_last=*/false}) +
         frame(server::Checkpoints{}) +
         frame(server::Fragment{BytesView{message}.substr(half), /*is_last=*/true});
}

std::vector<Bytes> seeds() {
  Member follower(0);
  Member leader(1);
  Link voters(follower.server, leader.server, ServerId{2});
  voters.exchange_messages();
  ScriptedClient scripted;
  scripted.run_against(follower.server, [&voters] { voters.exchange_messages(); });
  expect(scripted.all_as_expected(), "a follower gives the usual answers");

  Member observer(2);
  Link late(observer.server, leader.server, ServerId{2});
  late.exchange_messages();
  voters.exchange_messages();  // A quorum must confirm the leader before it syncs an empty member.
  late.exchange_messages();
  expect(observer.server.replica().report().syncs.snap > 0, "the observer is sent a snapshot");
  return {frames_as_pieces(0, voters.received[0]),
          frames_as_pieces(1, voters.received[1]) + session_without_timeout(),
          frames_as_pieces(2, late.received[0])};
}

bool run(Pieces pieces) {
  Member listener(pieces.front().tag % 4U);
  Server& server = listener.server;
  const ConnectionId link = server.accept_peer();
  try {
    for (const auto [tag, bytes] : pieces) {
      server.receive(link, (tag & kUnframed) != 0 ? Bytes{bytes} : framed(bytes));
      server.settle();
    }
    const bool in_step = server.is_open(link) && server.replica().report().sessions > 0;
    server.disconnect(link);
    server.settle();
    return in_step;
  } catch (const BrokenInvariant& broken) {
    // Peers are trusted to follow the protocol, so a well-formed but false message may stop the
    // server.
    expect(BytesView{broken.what()}.find("holds whole") == BytesView::npos,
           "a malformed batch is refused before it is logged");
    return false;
  }
}

}  // namespace

const Target kPeers{"peers", seeds, run};

}  // namespace covey::fuzz
