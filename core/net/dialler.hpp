#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "core/net/stream.hpp"

namespace covey::net {

// Tries to connect to each address in turn, until one accepts. No child process inherits the
// socket.
//
// Destroying the dialler abandons the attempt. Any thread may do that, but a callback that is just
// starting on the loop's thread still runs.
class Dialler {
 public:
  // On failure, the error is that of the last address. On success, take the stream by moving it.
  using Callback = std::function<void(ErrorCode, Stream&)>;

  // `addresses` must not be empty. The callback runs later, on the loop.
  Dialler(asio::io_context& io, Addresses addresses, std::uint16_t port, Callback callback);

 private:
  struct Attempt;
  std::shared_ptr<Attempt> attempt_;
};

}  // namespace covey::net
