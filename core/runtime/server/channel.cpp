#include "core/runtime/server/channel.hpp"

#include <algorithm>
#include <utility>

#include "core/base/byte_queue.hpp"
#include "core/base/limits.hpp"
#include "core/os/socket.hpp"
#include "core/os/system.hpp"
#include "core/server/replica.hpp"

namespace covey::runtime {
namespace {

// TLS encrypts this much at a time, so this is all that it holds for a full socket.
constexpr std::size_t kEncryptedPieceBytes = 64 * kKiB;
// Whatever the kernel has not sent yet is ahead of the next acknowledgement or renewal.
constexpr int kUnsentPeerBytes = 128 * kKiB;
// On a congested link, TCP may wait this long before it sends a lost packet again.
constexpr std::chrono::seconds kRetransmissionGrace{15};
// This is more than the number of keepalives that one long turn can need.
constexpr std::size_t kBytesKeptForKeepalives = 256;

}  // namespace

Channel::Channel(net::Stream stream, bool is_peer) : stream_(std::move(stream)), is_peer_(is_peer) {
  stream_.detach();
  if (is_peer) {
    os::limit_unsent_bytes(descriptor_, kUnsentPeerBytes);
  }
}

Channel::ReadResult Channel::read(std::span<char> buffer) {
  const std::scoped_lock lock(mutex_);
  ReadResult result{.must_write = !stream_.is_established() || stream_.has_backlog()};
  try {
    result.bytes = stream_.read_plain(buffer);
    result.is_drained = stream_.is_drained();
    result.has_ended = stream_.input_ended();
  } catch (const net::TlsError& error) {
    result.tls_error = error.what();
  }
  return result;
}

Channel::WriteResult Channel::write(BytesView output, std::size_t limit) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t written_before = stream_.written_bytes();
  const std::size_t end = std::min(output.size(), limit);
  std::size_t sent = flush() ? taken_ : 0;
  while (taken_ < end && !stream_.is_full() && !stream_.error() && stream_.is_established()) {
    const std::size_t size =
        stream_.write(output.substr(taken_, end - taken_), kEncryptedPieceBytes);
    if (is_peer_) {
      track_frames(output.substr(taken_), size);
    }
    taken_ += size;
    if (!stream_.has_backlog()) {
      sent = taken_;
    }
  }
  const BytesView rest = output.substr(std::min(taken_, output.size()));
  next_in_frame_ = rest.substr(0, std::min(left_in_frame_, kBytesKeptForKeepalives));
  taken_ -= sent;
  if (stream_.is_full() && !is_peer_) {
    unacknowledged_ = os::unacknowledged_bytes(descriptor_);
    last_drained_ = os::now();
  }
  return {.sent = sent,
          .made_progress = sent > 0 || stream_.written_bytes() > written_before,
          .is_full = stream_.is_full(),
          .has_more = !rest.empty() && stream_.is_established(),
          .has_failed = stream_.error().failed()};
}

bool Channel::is_draining() {
  const std::scoped_lock lock(mutex_);
  const std::size_t unacknowledged = os::unacknowledged_bytes(descriptor_);
  if (std::exchange(unacknowledged_, unacknowledged) > unacknowledged) {
    last_drained_ = os::now();
    return true;
  }
  return os::now() < last_drained_ + kRetransmissionGrace &&
         os::is_waiting_for_network(descriptor_);
}

// If the socket is full, the peer is either still receiving or not reading, and needs no keepalive.
void Channel::send_keepalive() {
  const std::scoped_lock lock(mutex_);
  if (!has_begun_a_frame_ || is_muted_ || stream_.error() || !flush()) {
    return;
  }
  if (left_in_frame_ > 0) {
    const std::size_t size = stream_.write(BytesView{next_in_frame_}.substr(0, 1));
    next_in_frame_.erase(0, size);
    left_in_frame_ -= size;
    taken_ += size;
  } else {
    const BytesView frame = server::Replica::keepalive_frame();
    if (const std::size_t size = stream_.write(frame); size > 0) {
      left_of_keepalive_ = frame.substr(size);
    }
  }
}

void Channel::set_muted(bool is_muted) {
  const std::scoped_lock lock(mutex_);
  is_muted_ = is_muted;
}

void Channel::close(net::asio::io_context& io) && {
  stream_.attach(io);
  std::move(stream_).close_gently();
}

bool Channel::flush() {
  left_of_keepalive_.erase(0, stream_.write(left_of_keepalive_));
  return !stream_.is_full();
}

// The stream has just taken `taken` bytes from the front of `output`, which ends with a whole
// frame.
void Channel::track_frames(BytesView output, std::size_t taken) {
  std::size_t end_of_frame = left_in_frame_;
  while (end_of_frame < taken) {
    end_of_frame += kLengthBytes + claimed_length(output.substr(end_of_frame)).value();
    has_begun_a_frame_ = true;
  }
  left_in_frame_ = end_of_frame - taken;
}

}  // namespace covey::runtime
