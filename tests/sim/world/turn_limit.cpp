#include "tests/sim/world/turn_limit.hpp"

#include <algorithm>

#include "core/server/context.hpp"

namespace covey::sim {
namespace {

// What a step may cost for each of its operations and bytes. One turn can admit, decide and apply
// it, so these cover all three.
constexpr Work kPerOperation{2500};
constexpr Work kPerByteOfStep{4};
// The driver limits how much a turn reads, and a link's window limits how much it sends.
constexpr Work kPerByteMoved{3};
// Loading a snapshot adds a node to the tree for every 80 bytes or so.
constexpr Work kPerByteOfSnapshot{8};
constexpr Work kPerConnection{1000};

}  // namespace

void check_turn(Timeline& timeline, const ServerProcess& server, LargestStep step) {
  const server::Options& options = server.options();
  const TurnRecord& turn = server.last_turn();
  // Each task has a share, and so has the input of each peer.
  const Work shares = cost::of(server::kTasks + turn.peer_links, options.slice_work);
  // A reply, a log entry and a part of a snapshot are indivisible too.
  const std::size_t step_bytes = std::max({step.bytes, turn.most_bytes_for_a_client,
                                           options.batch_bytes, options.snapshot_slice_bytes});
  // A turn loads the parts that it has read, and the one that earlier turns had begun to read.
  const std::size_t snapshot_bytes =
      turn.may_load_snapshot ? options.snapshot_slice_bytes + turn.bytes_received : 0;
  const Work limit = shares + cost::of(snapshot_bytes, kPerByteOfSnapshot) +
                     cost::of(step.operations, kPerOperation) +
                     cost::of(step_bytes, kPerByteOfStep) +
                     cost::of(turn.bytes_received + turn.bytes_for_peers, kPerByteMoved) +
                     cost::of(turn.connections, kPerConnection);
  timeline.expect(turn.work <= limit,
                  "{} did {} ns of work in one turn, and the limit is {}. The turn received {} "
                  "bytes, and sent {} to peers",
                  server.name(), turn.work.count(), limit.count(), turn.bytes_received,
                  turn.bytes_for_peers);
}

}  // namespace covey::sim
