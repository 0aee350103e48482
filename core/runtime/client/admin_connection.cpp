#include "core/runtime/client/admin_connection.hpp"

#include <optional>
#include <utility>

#include "core/base/codec.hpp"
#include "core/base/limits.hpp"

namespace covey::runtime {
namespace {

// A chunk of a backup may be a single large node.
constexpr std::size_t kMaxResponseBytes = 4 * kLargestMaxRequestBytes;

constexpr const char* kNotCovey =
    "it does not answer as Covey does (is it ZooKeeper, or is TLS needed, or are there too many "
    "connections?)";

}  // namespace

void AdminConnection::send(const protocol::AdminRequest& request) {
  Bytes bytes;
  if (!std::exchange(has_sent_, true)) {
    bytes = Bytes{protocol::kAdminMagic} + encode(protocol::kAdminVersion);
  }
  Writer(bytes).write_frame(request);
  if (!stream_.write(bytes)) {
    throw net::ConnectionError(kNotCovey);
  }
}

protocol::AdminResponse AdminConnection::receive() {
  std::optional<protocol::AdminResponse> response;
  const auto take_response = [&response](ByteQueue& input) {
    BytesView unread = input.unread();
    const auto frame = take_frame(unread);
    if (frame) {
      response = decode<protocol::AdminResponse>(*frame);
      input.consume(kLengthBytes + frame->size());
    }
    return frame || claimed_length(unread) > kMaxResponseBytes;
  };
  if (!stream_.read_until(take_response)) {
    throw net::ConnectionError(has_received_ ? "it closed the connection" : kNotCovey);
  }
  if (!response) {
    throw net::ConnectionError(kNotCovey);
  }
  has_received_ = true;
  return *std::move(response);
}

}  // namespace covey::runtime
