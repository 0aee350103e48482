#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "core/runtime/server/network.hpp"

namespace covey::runtime {

// One port, on one or more hosts.
class Listener {
 public:
  struct Options {
    std::string callers;  // "clients" or "peers", for messages.
    std::string setting;  // What to change if the port cannot be bound.
    std::vector<std::string> hosts;
    std::uint16_t port;     // 0 picks a free one.
    int backlog;            // The system's, unless positive.
    bool port_is_reserved;  // By a launcher, with SO_REUSEPORT.
    int spare_descriptors;  // Callers are turned away rather than given the last of these.
    // If this becomes true while a name leads only to loopback, the listener warns.
    std::function<bool()> has_remote_callers = [] { return false; };
  };
  using Handler = std::function<void(tcp::socket, const tcp::endpoint& caller)>;

  // Throws std::system_error. A name is looked up again until it leads to an address of this
  // machine that is not loopback.
  Listener(Loop& loop, net::Resolver& resolver, Options options, Handler handler);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  [[nodiscard]] std::uint16_t port() const { return options_.port; }
  // "host:port", for callers on this machine.
  [[nodiscard]] std::string address() const;

 private:
  void listen_on(const std::string& host, const net::Addresses& addresses);
  void look_up_later(const std::string& host, Milliseconds delay);
  void warn_of_loopback(const std::string& host, const asio::ip::address& address);
  bool bind(const asio::ip::address& address);
  void watch(tcp::acceptor& acceptor);
  bool accept_waiting(tcp::acceptor& acceptor);
  void retry_later(Milliseconds delay, std::function<void()> task);

  Loop& loop_;
  net::Resolver& resolver_;
  Options options_;
  Handler handler_;
  std::list<tcp::acceptor> acceptors_;
  bool warned_of_loopback_ = false;
};

}  // namespace covey::runtime
