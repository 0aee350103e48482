#pragma once

#include <functional>
#include <string>

#include "core/net/event_loop.hpp"
#include "core/net/stream.hpp"

namespace covey::net {

// Accepts the connections of one listening socket, a bounded number in each turn.
class Acceptor {
 public:
  // For a Unix socket, `caller` means nothing.
  using Handler = std::function<void(Stream, const tcp::endpoint& caller)>;

  // `callers` names those who connect in messages, such as "clients". A caller is turned away
  // rather than given one of the process's last `spare_descriptors`.
  Acceptor(EventLoop& loop, os::Descriptor socket, std::string callers, int spare_descriptors,
           Handler handler);
  ~Acceptor();

  [[nodiscard]] tcp::endpoint local_endpoint() const { return socket_.local_endpoint(); }

 private:
  void watch();
  void accept_waiting();

  EventLoop& loop_;
  tcp::acceptor socket_;
  std::string callers_;
  int spare_descriptors_;
  Handler handler_;
};

}  // namespace covey::net
