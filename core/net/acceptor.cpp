#include "core/net/acceptor.hpp"

#include <cerrno>
#include <utility>

#include "core/base/text.hpp"
#include "core/os/socket.hpp"

namespace covey::net {
namespace {

constexpr int kAcceptsPerTurn = 64;
constexpr Milliseconds kAcceptRetryDelay{200};

// A socket that listens on :: sees an IPv4 caller as ::ffff:a.b.c.d, but ip ACLs need a.b.c.d.
asio::ip::address unmapped(const asio::ip::address& address) {
  if (address.is_v6() && address.to_v6().is_v4_mapped()) {
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
  }
  return address;
}

}  // namespace

Acceptor::Acceptor(EventLoop& loop, os::Descriptor socket, std::string callers,
                   int spare_descriptors, Handler handler)
    : loop_(loop),
      socket_(loop.io(), tcp::v4(), socket.release()),  // As in Stream, the protocol is unused.
      callers_(std::move(callers)),
      spare_descriptors_(spare_descriptors),
      handler_(std::move(handler)) {
  watch();
}

Acceptor::~Acceptor() {
  os::stop_listening(socket_.native_handle());
}

void Acceptor::watch() {
  socket_.async_wait(tcp::acceptor::wait_read, [this](ErrorCode closed) {
    if (!closed) {
      accept_waiting();
    }
  });
}

void Acceptor::accept_waiting() {
  // The kernel always gives out the lowest free number, so the spare descriptors are the highest.
  const int limit = os::descriptor_limit();
  for (int count = 0; count < kAcceptsPerTurn; ++count) {
    tcp::endpoint caller;
    os::Descriptor socket =
        os::accept_connection(socket_.native_handle(), caller.data(), caller.capacity());
    if (!socket && (errno == EAGAIN || errno == ECONNABORTED)) {
      break;
    }
    if (!socket) {
      // The system has run out of something, so trying again at once would spin.
      loop_.warn_throttled(text("Cannot accept {}: {}.", callers_, os::last_error()));
      loop_.after(kAcceptRetryDelay, [this] { watch(); });
      return;
    }
    if (socket.get() >= limit - spare_descriptors_) {
      loop_.warn_throttled(
          text("Turning {} away, because nearly all {} descriptors are in use. Raise ulimit -n.",
               callers_, limit));
    } else if (Stream stream(loop_.io(), std::move(socket)); !stream.error()) {
      handler_(std::move(stream), {unmapped(caller.address()), caller.port()});
    }
  }
  loop_.after_turn([this] { watch(); });
}

}  // namespace covey::net
