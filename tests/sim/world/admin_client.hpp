#pragma once

#include <optional>
#include <string>

#include "core/protocol/admin.hpp"
#include "tests/sim/world/frame_client.hpp"
#include "tests/sim/world/network.hpp"

namespace covey::sim {

// One connection of the `covey` command, which logs in and sends one admin request.
class AdminClient final : public FrameClient {
 public:
  AdminClient(Network& network, Host& server, const std::string& login,
              const protocol::AdminRequest& request);

  // Returns the final response, once it has come: Done, AdminError or ServerStatus.
  [[nodiscard]] const std::optional<protocol::AdminResponse>& response() const { return response_; }
  [[nodiscard]] bool succeeded() const {
    return response_ && std::holds_alternative<protocol::Done>(*response_);
  }
  [[nodiscard]] bool has_ended() const { return response_ || disconnected(); }
  // Returns the error's message if the request was refused, and otherwise "".
  [[nodiscard]] std::string error_message() const;
  [[nodiscard]] const Bytes& backup() const { return backup_; }

 private:
  void receive(BytesView frame) override;

  Bytes backup_;
  std::optional<protocol::AdminResponse> response_;
};

}  // namespace covey::sim
