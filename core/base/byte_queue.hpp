#pragma once

#include <cstddef>
#include <optional>

#include "core/base/bytes.hpp"
#include "core/base/limits.hpp"

namespace covey {

// Bytes that are appended at the back and consumed from the front, such as one direction of a
// connection.
class ByteQueue {
 public:
  ByteQueue() = default;
  // An empty queue keeps at most this much memory, however large it has been.
  explicit ByteQueue(std::size_t kept_capacity) : kept_capacity_(kept_capacity) {}

  // Append here, directly or through a Writer.
  Bytes& back() { return buffer_; }

  // The view is valid until the next append or consume().
  [[nodiscard]] BytesView unread() const { return BytesView{buffer_}.substr(consumed_); }
  [[nodiscard]] std::size_t size() const { return buffer_.size() - consumed_; }
  [[nodiscard]] bool empty() const { return size() == 0; }

  void consume(std::size_t bytes);

 private:
  Bytes buffer_;
  std::size_t consumed_ = 0;
  std::size_t kept_capacity_ = 256 * kKiB;
};

inline constexpr std::size_t kLengthBytes = 4;

// Returns the length that the first frame claims, once its four bytes have arrived. A negative
// length reads as a huge one. Compare the length with a limit before waiting for the rest.
std::optional<std::size_t> claimed_length(BytesView input);

// Takes the first frame off `input` and returns its payload, if all of it has arrived.
std::optional<BytesView> take_frame(BytesView& input);

}  // namespace covey
