#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "core/net/acceptor.hpp"

namespace covey::net {

// Listens on one port, at every local address of one or more hosts.
class Listener {
 public:
  struct Options {
    std::string callers;  // Names those who connect in messages, such as "clients".
    std::string setting;  // The setting to change if the port cannot be bound.
    std::vector<std::string> hosts;
    std::uint16_t port;             // Zero picks a free port.
    int spare_descriptors;          // See Acceptor.
    int backlog = 0;                // Unless this is positive, the system's largest is used.
    bool port_is_reserved = false;  // A launcher holds the port with os::reserve_port().
    // If this becomes true while a name resolves only to loopback, the listener warns.
    std::function<bool()> has_remote_callers = [] { return false; };
  };

  // Throws std::system_error. A name is looked up again and again, until it resolves to an address
  // of this machine that is not loopback.
  Listener(EventLoop& loop, Options options, Acceptor::Handler handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  [[nodiscard]] std::uint16_t port() const { return options_.port; }
  // Returns "host:port", for callers on this machine.
  [[nodiscard]] std::string address() const;

 private:
  void listen_on(const std::string& host, const Addresses& addresses);
  void look_up_later(const std::string& host, Milliseconds delay);
  void warn_of_loopback(const std::string& host, const asio::ip::address& address);
  bool bind(const asio::ip::address& address);

  EventLoop& loop_;
  Options options_;
  Acceptor::Handler handler_;
  std::list<Acceptor> acceptors_;
  bool warned_of_loopback_ = false;
};

}  // namespace covey::net
