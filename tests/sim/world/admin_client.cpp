#include "tests/sim/world/admin_client.hpp"

#include <utility>

#include "core/base/byte_queue.hpp"
#include "core/base/codec.hpp"
#include "core/base/overloaded.hpp"

namespace covey::sim {

AdminClient::AdminClient(Network& network, Host& server, const std::string& login,
                         const protocol::AdminRequest& request)
    : socket_(&network.dial(*this, server, Port::client)), output_(protocol::kAdminMagic) {
  Writer writer(output_);
  writer.write(protocol::kAdminVersion);
  writer.write_frame(protocol::AdminRequest{protocol::Login{"digest", login}});
  writer.write_frame(request);
}

std::string AdminClient::error_message() const {
  const auto* declined = response_ ? std::get_if<protocol::AdminError>(&*response_) : nullptr;
  return declined != nullptr ? declined->message : "";
}

void AdminClient::wake() {
  if (socket_->connected() && !socket_->failed()) {
    output_.erase(0, socket_->write(output_));
  }
  while (socket_->has_input()) {
    input_ += socket_->read();
  }
  BytesView rest = input_;
  while (const auto frame = take_frame(rest)) {
    std::visit(Overloaded{[](const protocol::LoginReply&) {}, [](const protocol::InProgress&) {},
                          [this](const protocol::BackupChunk& piece) { backup_ += piece.bytes; },
                          [this](const auto& last) { response_ = last; }},
               decode<protocol::AdminResponse>(*frame).value());
  }
  input_ = Bytes{rest};
}

}  // namespace covey::sim
