#pragma once

#include <sys/types.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <cstdint>
#include <map>
#include <string>

#include "core/runtime/control.hpp"
#include "core/runtime/server/channels.hpp"
#include "core/runtime/server/peers.hpp"

namespace covey::runtime {

// A server's end of its launcher's socket. It obeys, and stops the loop when the launcher dies.
class ControlLink {
 public:
  ControlLink(Loop& loop, Channels& channels, Peers& peers, int socket);

  void synced(std::uint64_t ticket);

  // The directory to remove, once the launcher has died.
  [[nodiscard]] std::string bequest() const { return orphaned_ ? bequest_ : ""; }

 private:
  struct Waiting {
    std::uint64_t token;
    SessionId session;
  };

  void watch_owner();
  void read_requests();
  void obey(const control::Request& request);
  void reply_after_sync(Waiting waiting);
  void reply(std::uint64_t token, bool found = false, std::uint64_t fingerprint = 0);
  void orphan();

  Loop& loop_;
  Channels& channels_;
  Peers& peers_;
  asio::posix::stream_descriptor socket_;
  asio::signal_set wakings_;
  pid_t parent_;
  std::map<std::uint64_t, Waiting> waiting_;
  std::uint64_t last_ticket_ = 0;
  std::string bequest_;
  bool orphaned_ = false;
};

}  // namespace covey::runtime
