#include "core/cli/bench/link.hpp"

#include <boost/asio/connect.hpp>
#include <stdexcept>
#include <utility>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"

namespace covey::bench {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// A read that fills the buffer doubles it, so thousands of quiet connections stay small.
constexpr std::size_t kFirstReadBytes = 4 * kKiB;
constexpr std::size_t kLargestReadBytes = 256 * kKiB;

}  // namespace

Link::Link(asio::io_context& context, Endpoint server, const net::CertificateTls* tls,
           std::function<void()> on_input)
    : server_(std::move(server)),
      tls_(tls),
      on_input_(std::move(on_input)),
      socket_(context),
      arrived_(kFirstReadBytes, '\0') {
  error_code error;
  endpoints_ = tcp::resolver(context).resolve(server_.host, std::to_string(server_.port), error);
  if (error) {
    fail(error.message());
  }
}

void Link::connect() {
  asio::async_connect(socket_, endpoints_, [this](error_code error, const tcp::endpoint&) {
    if (error) {
      fail(error.message());
    }
    socket_.set_option(tcp::no_delay(true));
    socket_.non_blocking(true);
    if (tls_ != nullptr) {
      session_ = tls_->dial(server_.host);
      receive({});  // Begins the handshake.
    }
    flush();
    listen();
  });
}

void Link::listen() {
  if (std::exchange(listening_, true)) {
    return;
  }
  socket_.async_read_some(asio::buffer(arrived_), [this](error_code error, std::size_t size) {
    listening_ = false;
    if (error) {
      fail(error);
    }
    receive({arrived_.data(), size});
    if (size == arrived_.size() && size < kLargestReadBytes) {
      arrived_.resize(2 * size);
    }
    on_input_();
  });
}

void Link::receive(BytesView bytes) {
  if (!session_) {
    input_.back().append(bytes);
    return;
  }
  try {
    session_->receive(bytes);
    for (BytesView plain; !(plain = session_->read(arrived_)).empty();) {
      input_.back().append(plain);
    }
  } catch (const net::TlsError& error) {
    fail(text("TLS failed: {}", error.what()));
  }
}

void Link::flush() {
  if (session_ && session_->established() && !output_.empty()) {
    session_->write(output_.unread());
    output_.consume(output_.size());
  }
  send(session_ ? session_->output() : output_);
}

void Link::send(ByteQueue& bytes) {
  if (bytes.empty() || awaiting_room_) {
    return;
  }
  error_code error;
  bytes.consume(socket_.write_some(asio::buffer(bytes.unread()), error));
  if (error && error != asio::error::would_block) {
    fail(error);
  }
  awaiting_room_ = !bytes.empty();
  if (awaiting_room_) {
    socket_.async_wait(tcp::socket::wait_write, [this](error_code /*the write finds it*/) {
      awaiting_room_ = false;
      flush();
    });
  }
}

void Link::fail(std::string_view cause) const {
  throw std::runtime_error(text("server {}: {}", printable(to_string(server_)), cause));
}

void Link::fail(const error_code& error) const {
  fail(
      text("the connection ended ({}). Has it a leader, does maxClientCnxns allow this many, and "
           "is the request within jute.maxbuffer?",
           error.message()));
}

}  // namespace covey::bench
