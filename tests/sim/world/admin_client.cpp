#include "tests/sim/world/admin_client.hpp"

#include <utility>

#include "core/base/overloaded.hpp"
#include "core/wire/codec.hpp"
#include "core/wire/stream.hpp"

namespace covey::sim {

AdminClient::AdminClient(Network& network, Host& server, const std::string& login,
                         const wire::AdminRequest& request)
    : socket_(&network.dial(*this, server, Port::client)), output_(wire::kAdminMagic) {
  wire::Writer writer(output_);
  writer.write(wire::kAdminVersion);
  writer.write_frame(wire::AdminRequest{wire::Login{"digest", login}});
  writer.write_frame(request);
}

std::string AdminClient::error_message() const {
  const auto* declined = response_ ? std::get_if<wire::AdminError>(&*response_) : nullptr;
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
  while (const auto frame = wire::take_frame(rest)) {
    std::visit(Overloaded{[](const wire::LoginReply&) {}, [](const wire::InProgress&) {},
                          [this](const wire::BackupChunk& piece) { backup_ += piece.bytes; },
                          [this](const auto& last) { response_ = last; }},
               wire::decode<wire::AdminResponse>(*frame).value());
  }
  input_ = Bytes{rest};
}

}  // namespace covey::sim
