#include "tests/sim/world/admin_client.hpp"

#include <variant>

#include "core/base/codec.hpp"
#include "core/base/overloaded.hpp"

namespace covey::sim {

AdminClient::AdminClient(Network& network, Host& server, const std::string& login,
                         const protocol::AdminRequest& request)
    : FrameClient("admin", network, server) {
  output() = protocol::kAdminMagic;
  Writer writer(output());
  writer.write(protocol::kAdminVersion);
  writer.write_frame(protocol::AdminRequest{protocol::Login{"digest", login}});
  writer.write_frame(request);
}

std::string AdminClient::error_message() const {
  const auto* error = response_ ? std::get_if<protocol::AdminError>(&*response_) : nullptr;
  return error != nullptr ? error->message : "";
}

void AdminClient::receive(BytesView frame) {
  std::visit(Overloaded{[](const protocol::LoginReply&) {}, [](const protocol::InProgress&) {},
                        [this](const protocol::BackupChunk& chunk) { backup_ += chunk.bytes; },
                        [this](const auto& last) { response_ = last; }},
             decode<protocol::AdminResponse>(frame).value());
}

}  // namespace covey::sim
