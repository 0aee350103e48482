#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/os/descriptor.hpp"

struct epoll_event;  // NOLINT(readability-identifier-naming)

namespace covey::os {

// An edge-triggered epoll set. A socket is added once, and is reported each time that input arrives
// or that it gains room after a short write. Its owner must remember what it has not dealt with.
class Poller {
 public:
  struct Event {
    std::uint64_t key;
    bool is_readable;
    bool is_writable;
    bool has_hung_up;  // The end of the input has arrived, perhaps behind other input.
  };

  // Throws std::system_error.
  Poller();
  ~Poller();

  // The descriptor is readable while poll() has events.
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }

  // On failure this returns false and sets errno.
  [[nodiscard]] bool add(int socket, std::uint64_t key);
  // Closing the socket is not enough, because a forked child may share it.
  void remove(int socket);

  // Never blocks. Returns at most one event for each socket. They are valid until the next call.
  std::span<const Event> poll();

 private:
  Descriptor descriptor_;
  std::vector<epoll_event> reported_;  // It has room for an event from each socket.
  std::vector<Event> events_;
};

}  // namespace covey::os
