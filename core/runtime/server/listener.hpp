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
  };
  using Handler = std::function<void(tcp::socket, const tcp::endpoint& caller)>;

  // Throws std::system_error. A name that does not lead to this machine yet is tried until it does.
  Listener(Loop& loop, Resolver& resolver, Options options, Handler handler);

  [[nodiscard]] std::uint16_t port() const { return options_.port; }
  // "host:port", for callers on this machine.
  [[nodiscard]] std::string address() const;

 private:
  void listen_on(const std::string& host, const Addresses& addresses);
  bool bind(const asio::ip::address& address);
  void watch(tcp::acceptor& acceptor);
  bool accept_waiting(tcp::acceptor& acceptor);
  void retry_later(std::function<void()> task);

  Loop& loop_;
  Resolver& resolver_;
  Options options_;
  Handler handler_;
  std::list<tcp::acceptor> acceptors_;
};

}  // namespace covey::runtime
