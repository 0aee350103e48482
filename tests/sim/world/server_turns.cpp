// The parts of ServerProcess that make a turn take time. The replica computes a turn at its start.
// The process then handles nothing until the turn ends, and only then does its output leave.

#include <algorithm>
#include <chrono>
#include <utility>

#include "tests/sim/world/server_process.hpp"

namespace covey::sim {
namespace {

// The delay before each turn is longer than this, so a shorter turn needs no event of its own.
constexpr Duration kNegligibleTurn{5};

}  // namespace

void ServerProcess::slow_processor(std::int64_t slowness) {
  timeline().note(name(), "! its processor is {} times slower", slowness);
  slowness_ = slowness;
}

void ServerProcess::stick_loop() {
  if (running()) {
    timeline().note(name(), "! its loop sticks");
    is_stuck_ = true;
    wake();
  }
}

void ServerProcess::restore_processor() {
  if (!is_stuck_ && slowness_ == usual_slowness_) {
    return;
  }
  timeline().note(name(), "! its processor is restored");
  is_stuck_ = false;
  slowness_ = usual_slowness_;
  if (long_turn_) {
    long_turn_->ends = std::min(long_turn_->ends, timeline().now());
    wake();
  }
}

void ServerProcess::record_turn(const server::Effects& effects) {
  longest_turn_ = std::max(longest_turn_, effects.work);
  last_turn_.work = effects.work;
  last_turn_.connections = connections_.size();
  for (const auto& [id, connection] : connections_) {
    last_turn_.peer_links += connection.socket->port() == Port::peer ? 1 : 0;
  }
  for (const ConnectionId id : effects.writable) {
    if (const auto found = connections_.find(id); found != connections_.end()) {
      const std::size_t output = replica_->output(id).size();
      const std::size_t added = output - std::min(output, found->second.unsent);
      if (found->second.socket->port() == Port::peer) {
        last_turn_.bytes_for_peers += added;
      } else {
        last_turn_.most_bytes_for_a_client = std::max(last_turn_.most_bytes_for_a_client, added);
      }
    }
  }
}

void ServerProcess::spend_time_on(server::Effects& effects) {
  const auto length = std::chrono::duration_cast<Duration>(effects.work * slowness_);
  if (length < kNegligibleTurn && !is_stuck_) {
    finish_turn(effects);
    return;
  }
  if (length >= options_.heartbeat_interval()) {
    timeline().note(name(), "begins a turn of {} ms", length.count() / 1000);
  }
  long_turn_ = LongTurn{.effects = &effects, .ends = timeline().now() + length};
  continue_long_turn(turns());
}

// Waits for the end of the turn with that number, or for its next keepalive.
void ServerProcess::continue_long_turn(std::uint64_t number) {
  const Duration interval = options_.heartbeat_interval();
  const Duration left = long_turn_->ends - timeline().now();
  const bool ends_first = left > Duration{} && left < interval;
  timeline().after(ends_first ? left : interval, [this, number, ends_first] {
    const auto goes_on = [&] { return long_turn_ && turns() == number; };
    if (goes_on() && !paused()) {
      end_long_turn_if_due();
    }
    if (goes_on()) {
      if (!paused() && (!ends_first || is_stuck_)) {
        send_keepalives();
      }
      continue_long_turn(number);
    }
  });
}

void ServerProcess::end_long_turn_if_due() {
  if (is_stuck_ || timeline().now() < long_turn_->ends) {
    return;
  }
  const LongTurn ended = *std::exchange(long_turn_, std::nullopt);
  finish_turn(*ended.effects);
  if (ended.has_input) {
    wake();
  }
}

// This follows runtime::Keepalives. If a frame is half sent, its next byte is the sign of life.
void ServerProcess::send_keepalives() {
  const std::int64_t most_rounds = options_.max_busy_time() / options_.heartbeat_interval();
  if (++long_turn_->keepalive_rounds > most_rounds) {
    stuck_turns_ += long_turn_->keepalive_rounds == most_rounds + 1 ? 1 : 0;
    return;
  }
  const BytesView keepalive = server::Replica::keepalive_frame();
  for (auto& [id, connection] : connections_) {
    Socket& socket = *connection.socket;
    if (socket.port() != Port::peer || !connection.has_sent || socket.failed() ||
        socket.room() < keepalive.size()) {
      continue;
    }
    ++keepalives_;
    if (connection.unsent == 0) {
      socket.write(keepalive);
    } else if (socket.write(replica_->output(id).substr(0, 1)) > 0) {
      --connection.unsent;
      long_turn_->has_input = replica_->sent(id, 1) || long_turn_->has_input;
    }
  }
}

}  // namespace covey::sim
