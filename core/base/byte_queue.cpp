#include "core/base/byte_queue.hpp"

#include "core/base/codec.hpp"

namespace covey {

void ByteQueue::consume(std::size_t bytes) {
  consumed_ += bytes;
  if (consumed_ < size()) {
    return;  // Moving the rest forward would cost more than was consumed.
  }
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  if (buffer_.empty() && buffer_.capacity() > kept_capacity_) {
    buffer_.shrink_to_fit();
  }
}

std::optional<std::size_t> claimed_length(BytesView input) {
  return decode<std::uint32_t>(input);
}

std::optional<BytesView> take_frame(BytesView& input) {
  const auto length = claimed_length(input);
  if (!length || input.size() - kLengthBytes < *length) {
    return std::nullopt;
  }
  const BytesView payload = input.substr(kLengthBytes, *length);
  input.remove_prefix(kLengthBytes + *length);
  return payload;
}

}  // namespace covey
