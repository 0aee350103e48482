#pragma once

#include <boost/container/deque.hpp>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/server/auth/credentials.hpp"
#include "core/server/clients/watches.hpp"
#include "core/server/sockets.hpp"

namespace covey::server {

// Merges one connection's replies and watch events in ZooKeeper's order: a reply comes after the
// events of the changes that it shows, and before those of later changes. While the connection lags
// in its events, its replies are held in Socket::held.
class Outbox : boost::noncopyable {
 public:
  // What a call of deliver() has done, and what the next one must wait for.
  struct Delivery {
    enum class Awaits : std::uint8_t { nothing, time, room, fan_out };

    Awaits awaits = Awaits::nothing;
    EventNumber announced = 0;  // For fan_out: Watches::announced() must reach this.
    std::size_t events = 0;     // How many were written.
  };

  Outbox(Context& context, Watches& watches, Sockets& sockets, Socket& socket,
         const Credentials& credentials)
      : context_(context),
        watches_(watches),
        sockets_(sockets),
        socket_(socket),
        credentials_(credentials) {}
  ~Outbox() { discard(); }

  // Returns the buffer to append the next reply to.
  Bytes& replies() { return is_caught_up() ? sockets_.output(socket_) : hold(); }
  [[nodiscard]] bool is_caught_up() const {
    return held_.empty() && watches_.is_caught_up(socket_.id);
  }
  [[nodiscard]] bool holds_replies() const { return !held_.empty(); }

  // Writes events and held replies. It stops once the socket has `window` bytes to send, or once
  // this call has done `allowance` of work.
  Delivery deliver(std::size_t window, Work allowance);

  // Call this when a login has added an identity. Earlier events are judged without it.
  void identities_changed(Bytes former);

  // The connection gets no event of a later change.
  void finish() { end_ = std::min(end_, watches_.end()); }
  // Whether finish() has been called, and all that came before has been written.
  [[nodiscard]] bool is_drained() const;
  // Drops all that has not been written, and ends the connection's watches.
  void discard();

 private:
  // The held replies from `offset` on come just before this event.
  struct HeldReplies {
    EventNumber before;
    std::size_t offset;
  };
  struct FormerIdentities {
    EventNumber end;  // They judge the events before this one.
    Bytes encoded;
  };

  Bytes& hold();
  void release_replies();
  std::size_t write_events(PendingEvents& pending, EventNumber end, std::size_t window,
                           Work deadline);

  Context& context_;
  Watches& watches_;
  Sockets& sockets_;
  Socket& socket_;
  const Credentials& credentials_;
  boost::container::deque<HeldReplies> held_;
  std::size_t released_bytes_ = 0;  // The offset of the first byte of Socket::held.
  std::vector<FormerIdentities> former_identities_;
  EventNumber end_ = kNoEvent;
};

}  // namespace covey::server
