#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/protocol/constants.hpp"
#include "tests/sim/world/network.hpp"

namespace covey::sim {

// One connection with a new session, for requests that our own client never sends. It does not
// ping.
class RawClient final : public Host {
 public:
  RawClient(Network& network, Host& server);

  // Returns the request's xid.
  std::int32_t send(protocol::Opcode opcode, BytesView body = {});
  [[nodiscard]] std::optional<protocol::Error> reply_code(std::int32_t xid) const;
  [[nodiscard]] std::optional<protocol::Error> last_reply_code() const {
    return reply_code(last_xid_);
  }
  [[nodiscard]] bool disconnected() const { return socket_->at_end(); }

  [[nodiscard]] const std::string& name() const override { return name_; }
  void wake() override;
  bool accept(Socket& /*socket*/) override { return false; }

 private:
  std::string name_ = "raw";
  Socket* socket_;
  Bytes output_;
  Bytes input_;
  bool has_connect_response_ = false;
  std::int32_t last_xid_ = 0;
  std::map<std::int32_t, protocol::Error> reply_codes_;
};

}  // namespace covey::sim
