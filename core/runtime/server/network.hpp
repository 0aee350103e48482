#pragma once

// Sockets and addresses as the server wants them.

#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "core/runtime/posix.hpp"
#include "core/runtime/server/loop.hpp"

namespace covey::runtime {

using asio::ip::tcp;
using Addresses = std::vector<asio::ip::address>;

// Asio's own sockets would be inherited by a program that the host runs. Empty on failure.
Descriptor new_socket(const tcp& protocol);
// Ready for the loop: it never blocks, and sends without delay. Closed on failure.
tcp::socket adopt_socket(Loop& loop, Descriptor descriptor, const tcp& protocol);

// Closing a socket that has unread input resets it, and that can destroy a final reply on its way.
// This ends our side, and discards input until the other side ends or a few seconds pass.
void close_gently(tcp::socket socket);

std::string to_string(const tcp::endpoint& endpoint);

// Blocks, unless the host is an address or "localhost". Empty if it has no address now.
Addresses resolve_now(const std::string& host);

// Looks names up afresh, each on its own thread, so that a slow one delays nothing else.
class Resolver {
 public:
  using Callback = std::function<void(const Addresses&)>;

  explicit Resolver(Loop& loop) : loop_(loop) {}

  // Calls back later, on the loop. A lookup of the same name that is under way is shared.
  void resolve(const std::string& host, Callback callback);

 private:
  struct Lookup {
    std::vector<Callback> callbacks;
    std::jthread thread;
  };

  void finish(const std::string& host, const Addresses& addresses);

  Loop& loop_;
  std::map<std::string, Lookup> lookups_;
};

}  // namespace covey::runtime
