#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "core/base/byte_queue.hpp"
#include "core/client/call.hpp"

namespace covey::client {

// The unanswered calls, in order: first those in flight on this connection, then those that wait.
// ZooKeeper calls these pendingQueue and outgoingQueue. The queue decides what may be sent, by the
// rules for exactly-once writes in protocol/README.md.
class CallQueue {
 public:
  explicit CallQueue(std::int32_t first_xid) : next_xid_(first_xid) {}

  void push(Call&& call);
  // Puts calls ahead of all others. Nothing may be in flight.
  void push_front(std::vector<Call> calls);

  // Writes as many waiting calls as the rules allow. Returns true if a full `output` stopped it.
  bool send(ByteQueue& output, bool extensions);

  // Returns the call that the next reply answers, or null.
  [[nodiscard]] const Call* awaited() const { return in_flight_ > 0 ? &calls_.front() : nullptr; }
  Call take_awaited();

  // Makes every call wait again, because the connection has ended.
  void rewind();
  // Numbers the writes from 1 again, for a new session.
  void restart_serials() { last_serial_ = answered_ = 0; }

  // These remove calls and return them, so that their callers can be answered. A call that is in
  // flight also stays in the queue, marked as abandoned, to absorb its reply.
  std::optional<Call> withdraw(CallId id);
  std::vector<Call> withdraw_if(const std::function<bool(const Call&)>& chosen);
  std::vector<Call> withdraw_overdue(Instant now);

  // No call is overdue before this time.
  [[nodiscard]] Instant next_deadline() const { return next_deadline_; }
  [[nodiscard]] std::size_t size() const { return calls_.size(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  [[nodiscard]] bool may_send(const Call& call) const;
  void write(Call& call, Bytes& output, bool extensions);
  std::int32_t next_xid(protocol::Opcode opcode);
  static Call abandon(Call& call);

  std::deque<Call> calls_;  // The calls are sorted by id.
  std::size_t bytes_ = 0;
  Instant next_deadline_ = kNever;

  std::size_t in_flight_ = 0;
  std::size_t reads_in_flight_ = 0;  // This counts only the reads that delay writes.
  std::size_t writes_in_flight_ = 0;
  std::size_t write_bytes_in_flight_ = 0;

  std::int32_t next_xid_;
  std::uint64_t last_serial_ = 0;
  // `answered_` is the highest serial number that has been answered.
  std::uint64_t answered_ = 0;
};

}  // namespace covey::client
