#include "tests/sim/world/raw_client.hpp"

#include <utility>

#include "core/base/codec.hpp"
#include "core/protocol/handshake.hpp"
#include "core/protocol/records.hpp"

namespace covey::sim {

RawClient::RawClient(Network& network, Host& server) : FrameClient("raw", network, server) {
  protocol::write_frame(output(), protocol::ConnectRequest{.timeout_ms = 2000});
}

std::int32_t RawClient::send(protocol::Opcode opcode, BytesView body) {
  // Bytes are encoded behind their length, which makes a frame.
  output() += encode(encode(protocol::RequestHeader{++last_xid_, opcode}).append(body));
  wake();
  return last_xid_;
}

std::optional<protocol::Error> RawClient::reply_code(std::int32_t xid) const {
  return reply_codes_.contains(xid) ? std::optional(reply_codes_.at(xid)) : std::nullopt;
}

void RawClient::receive(BytesView frame) {
  if (std::exchange(has_connect_response_, true)) {
    const auto header = Reader(frame).read<protocol::ReplyHeader>();
    reply_codes_.emplace(header.xid, header.error);
  }
}

}  // namespace covey::sim
