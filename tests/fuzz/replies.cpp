// Fuzzes the frames that our client receives while it waits for the reply to every kind of call.

#include "tests/fuzz/scripted_client.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::fuzz {
namespace {

constexpr std::uint8_t kExtensions = 1;  // On the first piece, this makes the client offer them.
constexpr std::uint8_t kUnframed = 2;
constexpr std::uint8_t kThenDisconnect = 4;

Bytes replies_on_two_connections(std::uint8_t tag) {
  sim::FakeDisk disk;
  Server server(disk, options_of());
  ScriptedClient scripted(tag == kExtensions);
  scripted.run_against(server);
  const Bytes first = frames_as_pieces(tag, std::exchange(scripted.received, {}));
  scripted.lose_connection();
  scripted.run_against(server);
  return first + piece(kUnframed | kThenDisconnect) + frames_as_pieces(tag, scripted.received);
}

std::vector<Bytes> seeds() {
  return {replies_on_two_connections(0), replies_on_two_connections(kExtensions)};
}

bool run(Pieces pieces) {
  ScriptedClient scripted((pieces.front().tag & kExtensions) != 0);
  for (const auto [tag, bytes] : pieces) {
    scripted.receive((tag & kUnframed) != 0 ? Bytes{bytes} : framed(bytes));
    if ((tag & kThenDisconnect) != 0) {
      scripted.lose_connection();
    }
  }
  scripted.close();
  expect(scripted.all_answered(), "closing ends every call");
  return scripted.all_as_expected();
}

}  // namespace

const Target kReplies{"replies", seeds, run};

}  // namespace covey::fuzz
