#include "core/client/call_queue.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "core/base/limits.hpp"
#include "core/protocol/handshake.hpp"

namespace covey::client {
namespace {

// A ping waits behind no more output than this.
constexpr std::size_t kMaxOutputBytes = 256 * kKiB;
constexpr std::size_t kMaxInFlight = 4096;

// Looking for overdue calls walks the whole queue, so it is done no more often than this.
constexpr Milliseconds kSweepInterval{5};

std::size_t memory_of(const Call& call) {
  return sizeof call + call.body.size();
}

std::size_t frame_bytes_of(const Call& call) {
  return kLengthBytes + protocol::kWriteSerialBytes + call.size();
}

}  // namespace

void CallQueue::push(Call&& call) {
  bytes_ += memory_of(call);
  next_deadline_ = std::min(next_deadline_, call.deadline);
  calls_.push_back(std::move(call));
}

void CallQueue::push_front(std::vector<Call> calls) {
  for (const Call& call : calls) {
    bytes_ += memory_of(call);
  }
  calls_.insert(calls_.begin(), std::move_iterator(calls.begin()), std::move_iterator(calls.end()));
}

bool CallQueue::send(ByteQueue& output, bool extensions) {
  while (in_flight_ < calls_.size() && may_send(calls_[in_flight_])) {
    if (output.size() >= kMaxOutputBytes) {
      return true;
    }
    Call& call = calls_[in_flight_++];
    write(call, output.back(), extensions);
    reads_in_flight_ += call.delays_writes ? 1 : 0;
    if (call.is_write()) {
      ++writes_in_flight_;
      write_bytes_in_flight_ += frame_bytes_of(call);
    }
  }
  return false;
}

bool CallQueue::may_send(const Call& call) const {
  if (in_flight_ == 0) {
    return true;
  }
  if (call.opcode == protocol::Opcode::sasl || calls_.front().opcode == protocol::Opcode::sasl) {
    return false;  // A login takes two exchanges, and nothing may run before it is complete.
  }
  if (call.opcode == protocol::Opcode::auth) {
    // ZooKeeper lets the reply to an auth request overtake the replies to other requests.
    return calls_[in_flight_ - 1].opcode == protocol::Opcode::auth;
  }
  if (in_flight_ >= kMaxInFlight) {
    return false;
  }
  if (!call.is_write()) {
    return true;
  }
  const bool fits = writes_in_flight_ < kWriteWindow &&
                    write_bytes_in_flight_ + frame_bytes_of(call) <= kWriteWindowBytes;
  return reads_in_flight_ == 0 && (writes_in_flight_ == 0 || fits);
}

void CallQueue::write(Call& call, Bytes& output, bool extensions) {
  call.xid = next_xid(call.opcode);
  ++call.times_sent;
  Writer writer(output);
  const std::size_t frame = writer.begin_frame();
  // A request for a page begins like a request for all children, and ZooKeeper ignores the rest.
  const bool unpaged = call.opcode == protocol::Opcode::get_children_page && !extensions;
  writer.write(
      protocol::RequestHeader{call.xid, unpaged ? protocol::Opcode::get_children2 : call.opcode});
  if (extensions && call.is_write()) {
    if (call.serial == 0) {
      call.serial = ++last_serial_;
    }
    writer.write(protocol::WriteSerial{call.serial, answered_});
  }
  writer.write_raw(call.body);
  writer.end_frame(frame);
}

std::int32_t CallQueue::next_xid(protocol::Opcode opcode) {
  switch (opcode) {
    case protocol::Opcode::auth: return protocol::kAuthXid;
    case protocol::Opcode::set_watches:
    case protocol::Opcode::set_watches2: return protocol::kSetWatchesXid;
    default:
      // Negative xids are reserved.
      return std::exchange(
          next_xid_, next_xid_ == std::numeric_limits<std::int32_t>::max() ? 1 : next_xid_ + 1);
  }
}

Call CallQueue::take_awaited() {
  Call call = std::move(calls_.front());
  calls_.pop_front();
  bytes_ -= memory_of(call);
  --in_flight_;
  reads_in_flight_ -= call.delays_writes ? 1 : 0;
  if (call.is_write()) {
    --writes_in_flight_;
    write_bytes_in_flight_ -= frame_bytes_of(call);
    answered_ = std::max(answered_, call.serial);
  }
  return call;
}

void CallQueue::rewind() {
  in_flight_ = reads_in_flight_ = writes_in_flight_ = write_bytes_in_flight_ = 0;
}

Call CallQueue::abandon(Call& call) {
  Call answerable = call;
  answerable.watch.reset();  // The abandoned call in the queue settles the watch.
  call.done = nullptr;
  call.deadline = kNever;
  call.abandoned = true;
  return answerable;
}

std::optional<Call> CallQueue::withdraw(CallId id) {
  const auto found = std::ranges::lower_bound(calls_, id, {}, &Call::id);
  if (id == CallId{} || found == calls_.end() || found->id != id || found->abandoned) {
    return std::nullopt;
  }
  if (std::cmp_less(found - calls_.begin(), in_flight_)) {
    return abandon(*found);
  }
  bytes_ -= memory_of(*found);
  Call call = std::move(*found);
  calls_.erase(found);
  return call;
}

std::vector<Call> CallQueue::withdraw_if(const std::function<bool(const Call&)>& chosen) {
  std::vector<Call> withdrawn;
  std::size_t kept = 0;
  for (std::size_t index = 0; index < calls_.size(); ++index) {
    Call& call = calls_[index];
    const bool leaves = chosen(call);
    if (leaves && index >= in_flight_) {
      bytes_ -= memory_of(call);
      withdrawn.push_back(std::move(call));
      continue;
    }
    if (leaves && !call.abandoned) {
      withdrawn.push_back(abandon(call));
    }
    if (kept != index) {
      calls_[kept] = std::move(call);
    }
    ++kept;
  }
  calls_.resize(kept);
  return withdrawn;
}

std::vector<Call> CallQueue::withdraw_overdue(Instant now) {
  auto overdue = withdraw_if([now](const Call& call) { return call.deadline <= now; });
  next_deadline_ = kNever;
  for (const Call& call : calls_) {
    next_deadline_ = std::min(next_deadline_, call.deadline);
  }
  next_deadline_ = std::max(next_deadline_, now + kSweepInterval);
  return overdue;
}

}  // namespace covey::client
