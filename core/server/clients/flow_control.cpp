#include "core/server/clients/flow_control.hpp"

#include <algorithm>

namespace covey::server {
namespace {

// A connection's share of a turn is about a millisecond of work.
constexpr std::size_t kMaxEffortPerTurn = 50'000;
// Replies are sent in pieces of about this size, from a buffer that stays in the cache.
constexpr std::size_t kReadBytesPerTurn = 128 * kKiB;

// Beyond any of these limits, a connection's further requests wait.
constexpr std::size_t kMaxUnsentBytes = kMiB;
constexpr std::size_t kMaxQueuedRequests = 4 * kWriteWindow;
constexpr std::size_t kMaxQueuedBytes = 2 * kWriteWindowBytes;
constexpr std::size_t kMaxServerWriteBytes = 32 * kMiB;
// A write's commit forces out the replies to the reads ahead of it, however large they are.
constexpr std::size_t kMaxReadsBeforeWrite = 64;

// The socket is no longer read once this much input is waiting to be admitted.
constexpr std::size_t kMaxUnadmittedBytes = 64 * kKiB;
// A client is closed once this much output that could not wait is unsent.
constexpr std::size_t kMaxForcedBytes = 128 * kMiB;

}  // namespace

// If the request budget was freed during this turn, the connections that were visited earlier still
// think that it is full. They need another turn.
void SharedBudgets::end_turn() {
  if (std::exchange(requests_were_full, requests.is_full()) && !requests_were_full) {
    context.wake_by(context.now);
  }
}

FlowControl::~FlowControl() {
  shared_.requests.release(socket_.id);
  shared_.sockets.count_replies(socket_);  // The socket stays until its output has been sent.
}

bool FlowControl::is_congested() const {
  return socket_.output.size() >= kMaxUnsentBytes;
}

bool FlowControl::has_used_its_share() const {
  return effort_ > kMaxEffortPerTurn || read_bytes_ >= kReadBytesPerTurn;
}

Blocked FlowControl::check_admission(bool is_write) const {
  if (queue_.size() >= kMaxQueuedRequests || queue_.admitted_bytes() >= kMaxQueuedBytes) {
    return Blocked::queue_full;
  }
  if (shared_.requests.is_full() && queue_.admitted_bytes() >= MemoryBudget::kFreeBytes) {
    return Blocked::request_budget;
  }
  if (!is_write) {
    return is_congested() ? Blocked::unsent_output : Blocked::no;
  }
  if (queue_.non_writes() > kMaxReadsBeforeWrite) {
    return Blocked::reads_ahead;
  }
  // The write will force out replies, so whatever blocks a reply blocks it too.
  return shared_.write_bytes >= kMaxServerWriteBytes ? Blocked::write_budget : check_reply();
}

Blocked FlowControl::check_reply() const {
  if (is_congested()) {
    return Blocked::unsent_output;
  }
  return has_used_its_share() ? Blocked::turn_share : Blocked::no;
}

bool FlowControl::is_too_far_behind() {
  shared_.sockets.count_replies(socket_);
  const MemoryBudget& replies = shared_.sockets.replies();
  if (replies.over_hard_limit()) {
    return socket_.output.size() > MemoryBudget::kFreeBytes;
  }
  return socket_.output.size() > (replies.is_full() ? kMaxUnsentBytes : kMaxForcedBytes);
}

void FlowControl::begin_pass() {
  if (std::exchange(turn_, shared_.turn) != shared_.turn) {
    effort_ = read_bytes_ = 0;
  }
}

Blocked FlowControl::end_pass() {
  const BytesView input = queue_.unadmitted();
  const std::size_t frame_bytes =
      input.empty() ? 0 : kLengthBytes + claimed_length(input).value_or(0);
  const bool is_partial = frame_bytes > input.size() && !next_request_is_too_large();
  was_congested_ = is_congested();
  reserve_input(is_partial ? frame_bytes - input.size() : 0);
  shared_.sockets.count_replies(socket_);
  shared_.requests_were_full = shared_.requests_were_full || shared_.requests.is_full();

  const bool wants_input = input.size() < kMaxUnadmittedBytes || has_room_for_frame_;
  if (!std::exchange(wants_input_, wants_input) && wants_input) {
    shared_.context.effects.readable.push_back(socket_.id);
  }

  if (has_used_its_share()) {
    shared_.context.wake_by(shared_.context.now);
    return Blocked::turn_share;
  }
  if (!queue_.empty() && shared_.sockets.replies().is_full()) {
    return Blocked::reply_budget;
  }
  if (!input.empty() && (shared_.requests.is_full() || (is_partial && !has_room_for_frame_))) {
    return Blocked::request_budget;
  }
  return !input.empty() && shared_.write_bytes >= kMaxServerWriteBytes ? Blocked::write_budget
                                                                       : Blocked::no;
}

// A large frame is read only once the budget holds all of it, so every frame that begins can end.
void FlowControl::reserve_input(std::size_t missing_bytes) {
  has_room_for_frame_ = missing_bytes > 0 && (has_room_for_frame_ || !shared_.requests.is_full());
  // Each kFreeBytes that arrive restart the stall timer, by way of release(). A slow sender is thus
  // kept, and one that sends only a few bytes at a time stalls.
  if (missing_bytes + MemoryBudget::kFreeBytes <= missing_at_last_progress_) {
    shared_.requests.release(socket_.id);
    missing_at_last_progress_ = missing_bytes;
  }
  missing_at_last_progress_ = std::max(missing_at_last_progress_, missing_bytes);

  BytesView input = queue_.unadmitted();
  const std::size_t next_frame_bytes =
      has_room_for_frame_ ? input.size() + missing_bytes : take_frame(input).value_or("").size();
  shared_.requests.hold(
      socket_.id, queue_.admitted_bytes() + next_frame_bytes, shared_.context.now,
      /*blocked_on_client=*/is_congested() || (has_room_for_frame_ && queue_.empty()));
}

}  // namespace covey::server
