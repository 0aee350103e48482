#pragma once

#include <string>

#include "core/base/bytes.hpp"
#include "tests/sim/world/network.hpp"

namespace covey::sim {

// One connection to a server's client port, which sends bytes and splits what arrives into frames.
class FrameClient : public Host {
 public:
  [[nodiscard]] bool disconnected() const { return socket_->at_end(); }
  void close() { socket_->close(); }

  [[nodiscard]] const std::string& name() const final { return name_; }
  void wake() final;
  bool accept(Socket& /*socket*/) final { return false; }

 protected:
  FrameClient(std::string name, Network& network, Host& server);

  // The bytes that have yet to be sent. wake() sends as many as it can.
  Bytes& output() { return output_; }
  virtual void receive(BytesView frame) = 0;

 private:
  std::string name_;
  Socket* socket_;
  Bytes output_;
  Bytes input_;
};

}  // namespace covey::sim
