#include "core/runtime/server/listener.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <memory>
#include <utility>

#include "core/base/text.hpp"
#include "core/config/member.hpp"

namespace covey::runtime {
namespace {

constexpr int kAcceptsPerTurn = 64;
constexpr Milliseconds kRetryInterval{200};
// A name may stay on loopback for good, so it is looked up less often.
constexpr Milliseconds kLoopbackRetryInterval{1000};
// A server cannot be stopped while it starts, so a slow look-up is left to finish later.
constexpr std::chrono::seconds kWaitAtStart{1};
constexpr std::chrono::seconds kWaitForFreePort{60};

void set_option(const os::Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

// A socket that listens on :: sees IPv4 callers in disguise, and ip ACLs need them without it.
asio::ip::address undisguised(const asio::ip::address& address) {
  if (address.is_v6() && address.to_v6().is_v4_mapped()) {
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
  }
  return address;
}

bool is_name(const std::string& host) {
  ErrorCode error;
  asio::ip::make_address(host, error);
  return error.failed();
}

}  // namespace

Listener::Listener(Loop& loop, net::Resolver& resolver, Options options, Handler handler)
    : loop_(loop), resolver_(resolver), options_(std::move(options)), handler_(std::move(handler)) {
  for (const std::string& host : options_.hosts) {
    // Only binding tells the number of a free port, and our owner asks for it next.
    const auto timeout = options_.port == 0 ? kWaitForFreePort : kWaitAtStart;
    if (const auto addresses = resolver_.resolve_within(net::pin_localhost(host), timeout)) {
      listen_on(host, *addresses);
    } else {
      loop_.logger().warning("Cannot listen for {} on {} yet, because {}. Still trying.",
                             options_.callers, host, net::Resolver::kUnanswered);
      look_up_later(host, Milliseconds{0});
    }
  }
  // Some clients pick at random among the addresses of "localhost", and wait before trying another.
  if (std::ranges::count(options_.hosts, "localhost") > 0) {
    try {
      bind(asio::ip::address_v6::loopback());
    } catch (const std::system_error& error) {
      loop_.logger().warning("Going on without IPv6: {}.", error.what());
    }
  }
}

// Closing is not enough to free a port: a forked child of the host may share the descriptor.
Listener::~Listener() {
  for (tcp::acceptor& acceptor : acceptors_) {
    shutdown(acceptor.native_handle(), SHUT_RDWR);
  }
}

std::string Listener::address() const {
  if (acceptors_.empty()) {
    return to_string(Endpoint{options_.hosts.front(), port()});
  }
  tcp::endpoint first = acceptors_.front().local_endpoint();
  if (first.address().is_unspecified()) {
    first.address(asio::ip::address_v4::loopback());
  }
  return to_string(first);
}

void Listener::listen_on(const std::string& host, const net::Addresses& addresses) {
  net::Addresses bound;
  std::ranges::copy_if(addresses, std::back_inserter(bound),
                       [this](const auto& address) { return bind(address); });
  if (!is_name(host) || host == "localhost") {
    if (bound.empty()) {
      throw std::system_error(std::make_error_code(std::errc::address_not_available),
                              text("cannot listen for {} on {}, which is not this machine (see {})",
                                   options_.callers, host, options_.setting));
    }
  } else if (bound.empty()) {
    loop_.warn_throttled(text("Cannot listen for {} on {} yet, because it {}. Still trying.",
                              options_.callers, host,
                              addresses.empty() ? "does not resolve" : "names another machine"));
    look_up_later(host, kRetryInterval);
  } else if (std::ranges::all_of(bound, &asio::ip::address::is_loopback)) {
    warn_of_loopback(host, bound.front());
    look_up_later(host, kLoopbackRetryInterval);
  }
}

void Listener::look_up_later(const std::string& host, Milliseconds delay) {
  const auto listen = [this, host](const net::Resolver::Answer& found) {
    // The server is running by now, so a port that is taken must not end it.
    try {
      listen_on(host, found.addresses);
    } catch (const std::system_error& error) {
      loop_.warn_throttled(text("This server {}. Still trying.", error.what()));
      look_up_later(host, kLoopbackRetryInterval);
    }
  };
  retry_later(delay, [this, host, listen] { resolver_.resolve(host, listen); });
}

void Listener::warn_of_loopback(const std::string& host, const asio::ip::address& address) {
  if (options_.has_remote_callers() && !std::exchange(warned_of_loopback_, true)) {
    loop_.logger().warning(
        "Other hosts cannot reach this server's port for {}, because its own name {} resolves here "
        "to the loopback address {}. Correct the name, usually in /etc/hosts; no restart is "
        "needed.",
        options_.callers, host, address.to_string());
  }
}

// False if the address is not this machine's.
bool Listener::bind(const asio::ip::address& address) {
  const tcp::endpoint endpoint(address, options_.port);
  if (std::ranges::any_of(acceptors_,
                          [&](auto& old) { return old.local_endpoint() == endpoint; })) {
    return true;
  }
  const std::string failure = text("cannot listen for {} on {} (see {})", options_.callers,
                                   to_string(endpoint), options_.setting);
  os::Descriptor socket = new_socket(endpoint.protocol());
  if (socket) {
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(socket, SOL_SOCKET, SO_REUSEPORT, options_.port_is_reserved ? 1 : 0);
    if (address.is_v6()) {
      set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    }
  }
  if (!socket || ::bind(socket.get(), endpoint.data(), endpoint.size()) != 0 ||
      listen(socket.get(), options_.backlog > 0 ? options_.backlog : SOMAXCONN) != 0) {
    if (errno == EADDRNOTAVAIL || errno == EAFNOSUPPORT) {
      return false;
    }
    os::throw_last_error(failure);
  }
  auto& acceptor = acceptors_.emplace_back(loop_.io(), endpoint.protocol(), socket.release());
  options_.port = acceptor.local_endpoint().port();
  loop_.logger().info("Listening for {} on {}.", options_.callers,
                      to_string(acceptor.local_endpoint()));
  watch(acceptor);
  return true;
}

void Listener::watch(tcp::acceptor& acceptor) {
  acceptor.async_wait(tcp::acceptor::wait_read, [this, &acceptor](ErrorCode closed) {
    if (closed) {
      return;
    }
    const auto watch_again = [this, &acceptor] { watch(acceptor); };
    if (accept_waiting(acceptor)) {
      loop_.after_turn(watch_again);
    } else {
      retry_later(kRetryInterval, watch_again);
    }
  });
}

// False if the system has run out of something, so that trying again at once would spin.
bool Listener::accept_waiting(tcp::acceptor& acceptor) {
  // The lowest free number is always used, so the spare descriptors are the highest ones.
  const int first_spare = os::descriptor_limit() - options_.spare_descriptors;
  for (int count = 0; count < kAcceptsPerTurn; ++count) {
    tcp::endpoint caller;
    auto size = static_cast<socklen_t>(caller.capacity());
    os::Descriptor descriptor(
        accept4(acceptor.native_handle(), caller.data(), &size, SOCK_CLOEXEC));
    if (!descriptor) {
      if (errno == EAGAIN || errno == ECONNABORTED) {
        return true;
      }
      loop_.warn_throttled(text("Cannot accept {}: {}.", options_.callers, os::last_error()));
      return false;
    }
    if (descriptor.get() >= first_spare) {
      loop_.warn_throttled(
          text("Turning {} away, because nearly all {} descriptors are in use. Raise ulimit -n.",
               options_.callers, os::descriptor_limit()));
    } else if (auto socket = adopt_socket(loop_, std::move(descriptor), caller.protocol());
               socket.is_open()) {
      handler_(std::move(socket), {undisguised(caller.address()), caller.port()});
    }
  }
  return true;
}

void Listener::retry_later(Milliseconds delay, std::function<void()> task) {
  const auto timer = std::make_shared<asio::steady_timer>(loop_.io(), delay);
  timer->async_wait([timer, task = std::move(task)](ErrorCode /*never cancelled*/) { task(); });
}

}  // namespace covey::runtime
