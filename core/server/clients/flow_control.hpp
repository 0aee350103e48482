#pragma once

#include "core/server/clients/request_queue.hpp"
#include "core/server/clients/reservation.hpp"
#include "core/server/sockets.hpp"

namespace covey::server {

// The limit that holds a connection back.
enum class Blocked : std::uint8_t {
  no,
  unsent_output,   // The client has not read enough of its replies and events.
  queue_full,      // The connection has too many unanswered requests, or too many bytes of them.
  reads_ahead,     // A write has too many reads ahead of it.
  turn_share,      // The connection has used its share of this turn.
  write_budget,    // The server has too many bytes of uncommitted writes.
  request_budget,  // The requests of all connections fill maxBufferedBytes.
  reply_budget,    // The unsent output of all connections fills maxBufferedBytes.
};

// What the flow control of all connections shares. Sockets has the reply budget.
struct SharedBudgets {
  Context& context;
  Sockets& sockets;
  MemoryBudget requests{context.options.max_buffered_bytes};
  std::size_t write_bytes = 0;
  std::uint64_t turn = 0;
  bool requests_were_full = false;  // Some connection has seen the request budget full this turn.

  void end_turn();
};

// Decides how fast one connection may go, and holds its reservations in the server's budgets until
// it is destroyed. The connection works in passes: begin_pass(), admit and answer for as long as
// nothing is blocked, and end_pass().
class FlowControl {
 public:
  // A request may have `max_frame_bytes`, apart from its length prefix.
  FlowControl(SharedBudgets& shared, const Socket& socket, const RequestQueue& queue,
              std::size_t max_frame_bytes)
      : shared_(shared), socket_(socket), queue_(queue), max_frame_bytes_(max_frame_bytes) {}
  ~FlowControl();

  void begin_pass();
  // Updates the reservations and wants_input(). Unless the result is Blocked::no, the connection
  // must be retried: it may be waiting for a limit that only other connections or a new turn can
  // lift.
  Blocked end_pass();

  // Each check returns the limit that holds back the next request or reply, or Blocked::no.
  [[nodiscard]] Blocked check_admission(bool is_write) const;
  [[nodiscard]] Blocked check_reply() const;
  // A read must also pass check_reply(). fits_in(bytes) says whether its reply is that small.
  template <typename FitsIn>
  [[nodiscard]] Blocked check_read(FitsIn fits_in) const {
    constexpr std::size_t kSmall = MemoryBudget::kFreeBytes / 2;
    const bool has_room =
        !shared_.sockets.replies().is_full() || (socket_.output.size() < kSmall && fits_in(kSmall));
    return has_room ? Blocked::no : Blocked::reply_budget;
  }

  // These two limits close the connection. The second is for output that cannot wait: watch events,
  // and the replies ahead of a write that has committed.
  [[nodiscard]] bool next_request_is_too_large() const {
    return claimed_length(queue_.unadmitted()) > max_frame_bytes_;
  }
  [[nodiscard]] bool is_too_far_behind();

  [[nodiscard]] bool wants_input() const { return wants_input_; }
  // Whether unsent output blocked the last pass, and enough of it has been sent since.
  [[nodiscard]] bool has_drained() const { return was_congested_ && !is_congested(); }

  // Call this for each admitted request. The frame behind it must find room of its own.
  void admitted() { has_room_for_frame_ = false; }
  void reserve_write(std::size_t bytes) { writes_.resize(writes_.amount() + bytes); }
  void release_write(std::size_t bytes) { writes_.resize(writes_.amount() - bytes); }
  // The turn's share is measured in Reads::effort and in the bytes of read replies.
  std::size_t& effort() { return effort_; }
  void count_read_reply(std::size_t bytes) { read_bytes_ += bytes; }

 private:
  [[nodiscard]] bool is_congested() const;
  [[nodiscard]] bool has_used_its_share() const;
  void reserve_input(std::size_t missing_bytes);

  SharedBudgets& shared_;
  const Socket& socket_;
  const RequestQueue& queue_;
  std::size_t max_frame_bytes_;
  Reservation writes_{shared_.write_bytes};
  std::uint64_t turn_ = 0;
  std::size_t effort_ = 0;
  std::size_t read_bytes_ = 0;
  std::size_t missing_at_last_progress_ = 0;
  bool has_room_for_frame_ = false;  // The budget holds all of the frame that is arriving.
  bool was_congested_ = false;
  // The Handshaker may have paused reading. Starting with false makes the first pass resume it.
  bool wants_input_ = false;
};

}  // namespace covey::server
