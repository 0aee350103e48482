#include "tests/sim/world/admin_client.hpp"

#include <utility>

#include "core/base/overloaded.hpp"
#include "core/wire/codec.hpp"
#include "core/wire/stream.hpp"

namespace covey::sim {

AdminClient::AdminClient(Network& network, Host& server, const std::string& login,
                         const wire::Order& order)
    : socket_(&network.dial(*this, server, Port::client)), output_(wire::kOrdersMark) {
  wire::Writer writer(output_);
  writer.write(wire::kOrdersVersion);
  writer.write_frame(wire::Order{wire::Login{"digest", login}});
  writer.write_frame(order);
}

std::string AdminClient::refusal() const {
  const auto* declined = answer_ ? std::get_if<wire::Declined>(&*answer_) : nullptr;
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
    std::visit(Overloaded{[](const wire::LoginReply&) {}, [](const wire::Working&) {},
                          [this](const wire::BackupPiece& piece) { backup_ += piece.bytes; },
                          [this](const auto& last) { answer_ = last; }},
               wire::decode<wire::Answer>(*frame).value());
  }
  input_ = Bytes{rest};
}

}  // namespace covey::sim
