#include "core/net/dialler.hpp"

#include <optional>
#include <utility>

#include "core/os/socket.hpp"

namespace covey::net {

struct Dialler::Attempt {
  static void try_next_address(const std::shared_ptr<Attempt>& self) {
    const auto on_result = [weak = std::weak_ptr(self)](ErrorCode error) {
      const auto attempt = weak.lock();
      if (attempt && error && attempt->tried < attempt->addresses.size()) {
        try_next_address(attempt);
      } else if (attempt) {
        attempt->callback(error, *attempt->stream);
      }
    };
    const tcp::endpoint endpoint(self->addresses.at(self->tried++), self->port);
    self->stream.reset();
    Stream& stream = self->stream.emplace(
        self->io, os::open_private_socket(endpoint.protocol().family()), /*is_private=*/true);
    if (stream.error()) {
      asio::post(self->io, [on_result, error = stream.error()] { on_result(error); });
    } else {
      stream.socket().async_connect(endpoint, on_result);
    }
  }

  asio::io_context& io;
  Addresses addresses;
  std::uint16_t port;
  Callback callback;
  std::size_t tried = 0;
  std::optional<Stream> stream;
};

Dialler::Dialler(asio::io_context& io, Addresses addresses, std::uint16_t port, Callback callback)
    : attempt_(
          std::make_shared<Attempt>(Attempt{io, std::move(addresses), port, std::move(callback)})) {
  Attempt::try_next_address(attempt_);
}

}  // namespace covey::net
