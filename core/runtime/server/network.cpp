#include "core/runtime/server/network.hpp"

#include <sys/socket.h>

#include <memory>

#include "core/base/limits.hpp"
#include "core/config/member.hpp"

namespace covey::runtime {
namespace {

constexpr std::chrono::seconds kLingerTime{5};
constexpr std::size_t kLingerReads = 1024;

// They hold descriptors, and no longer count as connections.
constexpr long kMaxLingering = 256;

struct Lingering {
  tcp::socket socket;
  std::shared_ptr<const void> place;
  asio::steady_timer deadline{socket.get_executor(), kLingerTime};
  std::size_t reads_left = kLingerReads;
};

void discard_input(const std::shared_ptr<Lingering>& closing) {
  closing->socket.async_wait(tcp::socket::wait_read, [closing](ErrorCode error) {
    if (!error && --closing->reads_left > 0 &&
        recv(closing->socket.native_handle(), nullptr, kMiB, MSG_TRUNC) > 0) {
      discard_input(closing);
    }
  });
}

}  // namespace

os::Descriptor new_socket(const tcp& protocol) {
  return os::Descriptor(socket(protocol.family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

tcp::socket adopt_socket(Loop& loop, os::Descriptor descriptor, const tcp& protocol) {
  tcp::socket socket(loop.io());
  ErrorCode error;
  if (descriptor && !socket.assign(protocol, descriptor.get(), error)) {
    descriptor.release();
    std::ignore = socket.non_blocking(true, error);
    std::ignore = socket.set_option(tcp::no_delay(true), error);
  }
  return socket;
}

void close_gently(tcp::socket socket) {
  thread_local const auto places = std::make_shared<int>();
  if (ErrorCode error;
      places.use_count() > kMaxLingering || socket.shutdown(tcp::socket::shutdown_send, error)) {
    return;
  }
  const auto closing = std::make_shared<Lingering>(Lingering{std::move(socket), places});
  closing->deadline.async_wait([weak = std::weak_ptr(closing)](ErrorCode error) {
    if (const auto late = weak.lock()) {
      std::ignore = late->socket.close(error);
    }
  });
  discard_input(closing);
}

std::string to_string(const tcp::endpoint& endpoint) {
  return to_string(Endpoint{endpoint.address().to_string(), endpoint.port()});
}

}  // namespace covey::runtime
