#include "core/net/listener.hpp"

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <utility>

#include "core/base/endpoint.hpp"
#include "core/base/text.hpp"
#include "core/os/socket.hpp"

namespace covey::net {
namespace {

constexpr Milliseconds kRetryInterval{200};
// A name may stay on loopback for good, so it is looked up less often.
constexpr Milliseconds kLoopbackRetryInterval{1000};
// A server cannot be stopped while it starts, so a slow look-up is left to finish later.
constexpr std::chrono::seconds kWaitAtStart{1};
// The number of a free port is known only once it is bound, and the listener's owner needs it next.
constexpr std::chrono::seconds kWaitForFreePort{60};

std::string host_and_port(const tcp::endpoint& endpoint) {
  return to_string(Endpoint{endpoint.address().to_string(), endpoint.port()});
}

}  // namespace

Listener::Listener(EventLoop& loop, Options options, Acceptor::Handler handler)
    : loop_(loop), options_(std::move(options)), handler_(std::move(handler)) {
  for (const std::string& host : options_.hosts) {
    const auto timeout = options_.port == 0 ? kWaitForFreePort : kWaitAtStart;
    if (const auto addresses = loop_.resolver().resolve_within(pin_localhost(host), timeout)) {
      listen_on(host, *addresses);
    } else {
      loop_.logger().warning("Cannot listen for {} on {} yet, because {}. Still trying.",
                             options_.callers, host, Resolver::kUnanswered);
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

std::string Listener::address() const {
  if (acceptors_.empty()) {
    return to_string(Endpoint{options_.hosts.front(), port()});
  }
  tcp::endpoint first = acceptors_.front().local_endpoint();
  if (first.address().is_unspecified()) {
    first.address(asio::ip::address_v4::loopback());
  }
  return host_and_port(first);
}

void Listener::listen_on(const std::string& host, const Addresses& addresses) {
  Addresses bound;
  std::ranges::copy_if(addresses, std::back_inserter(bound),
                       [this](const auto& address) { return bind(address); });
  if (parse_address(pin_localhost(host))) {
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
  const auto listen = [this, host](const Resolver::Answer& answer) {
    // The server is running by now, and a port that is taken must not stop it.
    try {
      listen_on(host, answer.addresses);
    } catch (const std::system_error& error) {
      loop_.warn_throttled(text("This server {}. Still trying.", error.what()));
      look_up_later(host, kLoopbackRetryInterval);
    }
  };
  loop_.after(delay, [this, host, listen] { loop_.resolver().resolve(host, listen); });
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

// Returns false if the address does not belong to this machine.
bool Listener::bind(const asio::ip::address& address) {
  const tcp::endpoint endpoint(address, options_.port);
  if (std::ranges::count(acceptors_, endpoint, &Acceptor::local_endpoint) > 0) {
    return true;
  }
  const std::string failure = text("cannot listen for {} on {} (see {})", options_.callers,
                                   host_and_port(endpoint), options_.setting);
  os::Descriptor socket =
      os::listen_on(endpoint.data(), endpoint.size(), options_.backlog, options_.port_is_reserved);
  if (!socket) {
    // :: means every interface, even if the kernel has no IPv6.
    if (errno == EAFNOSUPPORT && address.is_v6() && address.is_unspecified()) {
      return bind(asio::ip::address_v4::any());
    }
    if (errno == EADDRNOTAVAIL || errno == EAFNOSUPPORT) {
      return false;
    }
    os::throw_last_error(failure);
  }
  const Acceptor& acceptor = acceptors_.emplace_back(loop_, std::move(socket), options_.callers,
                                                     options_.spare_descriptors, handler_);
  options_.port = acceptor.local_endpoint().port();
  loop_.logger().info("Listening for {} on {}.", options_.callers,
                      host_and_port(acceptor.local_endpoint()));
  return true;
}

}  // namespace covey::net
