#include "core/client/heartbeats.hpp"

#include <algorithm>

#include "core/protocol/handshake.hpp"
#include "core/protocol/records.hpp"

namespace covey::client {
namespace {

constexpr int kPingsPerTimeout = 10;
// The margin allows for a clock that runs slower than the leader's, and for the time that the
// application takes to notice the loss.
constexpr int kMarginPercent = 10;

}  // namespace

void Heartbeats::start(Instant asked, Duration session_timeout, bool extensions) {
  timeout_ = session_timeout;
  extensions_ = extensions;
  unconfirmed_.clear();
  next_ping_ = asked + timeout_ / kPingsPerTimeout;
  renew(asked);
}

void Heartbeats::send(Instant now, Bytes& output) {
  unconfirmed_.push_back(now);
  ++last_number_;
  next_ping_ = now + timeout_ / kPingsPerTimeout;
  const protocol::RequestHeader header{protocol::kPingXid, protocol::Opcode::ping};
  if (extensions_) {
    Writer(output).write_frame(header, protocol::Heartbeat{last_number_});
  } else {
    Writer(output).write_frame(header);
  }
}

void Heartbeats::confirm(Reader& reply) {
  const auto oldest = [this] { return last_number_ + 1 - unconfirmed_.size(); };
  const std::uint64_t number = extensions_ ? reply.read<protocol::Heartbeat>().number : oldest();
  while (number <= last_number_ && oldest() <= number) {
    renew(unconfirmed_.front());
    unconfirmed_.pop_front();
  }
}

void Heartbeats::renew(Instant sent) {
  session_deadline_ = sent + timeout_ - timeout_ * kMarginPercent / 100;
}

Instant Heartbeats::connection_deadline() const {
  if (unconfirmed_.empty()) {
    return kNever;
  }
  const Instant sent = unconfirmed_.front();
  const Instant unconfirmed_too_long = sent + timeout_ / 2;
  // Leaving a silent Covey server costs nothing, so the client leaves sooner. Leaving a ZooKeeper
  // server loses the outcomes of the writes in flight.
  return extensions_ ? std::min(unconfirmed_too_long, std::max(sent, last_heard_) + timeout_ / 4)
                     : unconfirmed_too_long;
}

}  // namespace covey::client
