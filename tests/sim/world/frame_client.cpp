#include "tests/sim/world/frame_client.hpp"

#include <utility>

#include "core/base/byte_queue.hpp"
#include "core/base/codec.hpp"

namespace covey::sim {

FrameClient::FrameClient(std::string name, Network& network, Host& server)
    : name_(std::move(name)), socket_(&network.dial(*this, server, Port::client)) {}

void FrameClient::wake() {
  if (socket_->connected() && !socket_->failed()) {
    output_.erase(0, socket_->write(output_));
  }
  while (socket_->has_input()) {
    input_ += socket_->read();
  }
  BytesView rest = input_;
  while (const auto frame = take_frame(rest)) {
    receive(*frame);
  }
  input_ = Bytes{rest};
}

}  // namespace covey::sim
