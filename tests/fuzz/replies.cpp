// What a server sends, into our client while it waits for the answer to every kind of call.

#include "tests/fuzz/target.hpp"
#include "tests/fuzz/tour.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::fuzz {
namespace {

constexpr std::uint8_t kExtensions = 1;  // On the first piece: the client offers them.
constexpr std::uint8_t kUnframed = 2;
constexpr std::uint8_t kThenHangUp = 4;

Bytes heard_on_two_connections(std::uint8_t tag) {
  sim::FakeDisk disk;
  Server server(disk, options_of());
  Tour tour(tag == kExtensions);
  tour.visit(server);
  const Bytes first = frames_as_pieces(tag, std::exchange(tour.heard, {}));
  tour.lose_connection();
  tour.visit(server);
  return first + piece(kUnframed | kThenHangUp) + frames_as_pieces(tag, tour.heard);
}

std::vector<Bytes> seeds() {
  return {heard_on_two_connections(0), heard_on_two_connections(kExtensions)};
}

bool run(Pieces pieces) {
  Tour tour((pieces.front().tag & kExtensions) != 0);
  for (const auto [tag, bytes] : pieces) {
    tour.receive((tag & kUnframed) != 0 ? Bytes{bytes} : framed(bytes));
    if ((tag & kThenHangUp) != 0) {
      tour.lose_connection();
    }
  }
  tour.close();
  expect(tour.is_over(), "closing ends every call");
  return tour.went_well();
}

}  // namespace

const Target kReplies{"replies", seeds, run};

}  // namespace covey::fuzz
