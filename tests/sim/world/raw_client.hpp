#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/protocol/constants.hpp"
#include "tests/sim/world/frame_client.hpp"
#include "tests/sim/world/network.hpp"

namespace covey::sim {

// A connection with a new session, for requests that our own client never sends. It never pings.
class RawClient final : public FrameClient {
 public:
  RawClient(Network& network, Host& server);

  // Returns the request's xid.
  std::int32_t send(protocol::Opcode opcode, BytesView body = {});
  [[nodiscard]] std::optional<protocol::Error> reply_code(std::int32_t xid) const;
  [[nodiscard]] std::optional<protocol::Error> last_reply_code() const {
    return reply_code(last_xid_);
  }

 private:
  void receive(BytesView frame) override;

  bool has_connect_response_ = false;
  std::int32_t last_xid_ = 0;
  std::map<std::int32_t, protocol::Error> reply_codes_;
};

}  // namespace covey::sim
