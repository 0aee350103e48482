#include "core/cli/bench/link.hpp"

#include <stdexcept>
#include <utility>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"

namespace covey::bench {
namespace {

// A read that fills the buffer doubles it, so thousands of quiet connections stay small.
constexpr std::size_t kFirstReadBytes = 4 * kKiB;
constexpr std::size_t kLargestReadBytes = 256 * kKiB;

}  // namespace

Link::Link(net::asio::io_context& io, Endpoint server, net::Addresses addresses,
           const net::CertificateTls* tls, std::function<void()> on_input)
    : io_(io),
      server_(std::move(server)),
      addresses_(std::move(addresses)),
      tls_(tls),
      on_input_(std::move(on_input)),
      buffer_(kFirstReadBytes, '\0') {
  if (addresses_.empty()) {
    fail("its name does not resolve");
  }
}

void Link::connect() {
  stream_.reset();
  dialler_.emplace(io_, addresses_, server_.port,
                   [this](net::ErrorCode error, net::Stream& dialled) {
                     if (error) {
                       fail(error.message());
                     }
                     stream_.emplace(std::move(dialled));
                     stream_->start_tls(tls_ != nullptr ? tls_->dial(server_.host) : nullptr);
                     receive(0);
                     flush();
                     read();
                   });
}

void Link::read() {
  if (std::exchange(is_reading_, true)) {
    return;
  }
  const auto on_read = [this](net::ErrorCode error, std::size_t size) {
    is_reading_ = false;
    throw_if_lost(error);
    receive(size);
    if (size == buffer_.size() && size < kLargestReadBytes) {
      buffer_.resize(2 * size);
    }
    on_input_();
  };
  stream_->socket().async_read_some(net::asio::buffer(buffer_), on_read);
}

void Link::receive(std::size_t size) {
  try {
    stream_->deliver(buffer_, size, [this](BytesView plain) { input_.back().append(plain); });
  } catch (const net::TlsError& error) {
    fail(text("TLS failed: {}", error.what()));
  }
}

void Link::flush() {
  if (is_awaiting_room_) {
    return;
  }
  output_.consume(stream_->write(output_.unread()));
  throw_if_lost(stream_->error());
  is_awaiting_room_ = stream_->is_full() || (!output_.empty() && stream_->is_established());
  if (is_awaiting_room_) {
    stream_->socket().async_wait(net::tcp::socket::wait_write, [this](net::ErrorCode cancelled) {
      is_awaiting_room_ = false;
      if (!cancelled) {
        flush();
      }
    });
  }
}

void Link::fail(std::string_view cause) const {
  throw std::runtime_error(text("server {}: {}", printable(to_string(server_)), cause));
}

void Link::throw_if_lost(const net::ErrorCode& error) const {
  if (error) {
    fail(
        text("the connection ended ({}). Check that the server has a leader, that maxClientCnxns "
             "allows this many connections, and that the request is within jute.maxbuffer.",
             error.message()));
  }
}

}  // namespace covey::bench
