#include "core/net/blocking_stream.hpp"

#include <algorithm>
#include <array>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/net/certificates.hpp"
#include "core/net/dialler.hpp"
#include "core/net/resolver.hpp"
#include "core/os/socket.hpp"

namespace covey::net {
namespace {

// The caller's timeout is sized for a server's answer, but a dead first name server alone costs
// five seconds.
constexpr Milliseconds kMinLookupTimeout{6000};

void throw_on(const ErrorCode& error) {
  if (error) {
    throw ConnectionError(lower_case(error.message()));
  }
}

}  // namespace

struct BlockingStream::Impl {
  explicit Impl(Milliseconds limit) : timeout(limit) {}

  void restart_timeout() { deadline = std::chrono::steady_clock::now() + timeout; }

  // Runs the loop until the pending operation has completed.
  void run() {
    io.restart();
    io.run_until(deadline);
    if (!io.stopped()) {
      throw ConnectionError(text("no answer in {} ms", timeout.count()));
    }
  }

  void connect(const asio::ip::address& address, std::uint16_t port) {
    restart_timeout();
    const Dialler dialler(io, {address}, port, [this](ErrorCode error, Stream& dialled) {
      throw_on(error);
      stream.emplace(std::move(dialled));
    });
    run();
  }

  void wait(tcp::socket::wait_type event) {
    stream->socket().async_wait(event, [](ErrorCode /*the read or write finds it*/) {});
    run();
  }

  void write(BytesView bytes) {
    for (;; wait(tcp::socket::wait_write)) {
      bytes.remove_prefix(stream->write(bytes));
      throw_on(stream->error());
      if (bytes.empty() && !stream->is_full()) {
        return;
      }
    }
  }

  // Reads until `is_done` returns true. Returns false if the input ends first.
  bool read_until(const std::function<bool()>& is_done) {
    std::array<char, 64 * kKiB> buffer;
    for (std::size_t size = 0;; size = stream->read(buffer)) {
      try {
        stream->deliver(buffer, size, [this](BytesView plain) { input.back().append(plain); });
      } catch (const TlsError& error) {
        throw ConnectionError(text("TLS failed: {}", error.what()));
      }
      write({});  // The handshake may have something to send.
      if (const bool done = is_done(); done || stream->input_ended()) {
        return done;
      }
      wait(tcp::socket::wait_read);
    }
  }

  Milliseconds timeout;
  std::chrono::steady_clock::time_point deadline;
  asio::io_context io{1};
  std::optional<Stream> stream;
  ByteQueue input;
};

BlockingStream::BlockingStream(const Endpoint& server, const CertificateTls* tls,
                               Milliseconds timeout)
    : impl_(std::make_unique<Impl>(timeout)) {
  const auto addresses =
      Resolver(impl_->io).resolve_within(server.host, std::max(timeout, kMinLookupTimeout));
  if (!addresses || addresses->empty()) {
    throw ConnectionError(addresses ? "its name does not resolve"
                                    : "the DNS look-up of its name timed out");
  }
  // Each address gets the whole timeout.
  for (auto next = addresses->begin(); !impl_->stream;) {
    try {
      impl_->connect(*next++, server.port);
    } catch (const ConnectionError&) {
      if (next == addresses->end()) {
        throw;
      }
    }
  }
  impl_->stream->start_tls(tls != nullptr ? tls->dial(server.host) : nullptr);
}

BlockingStream::BlockingStream(const std::string& socket_name, std::uint32_t owner,
                               Milliseconds timeout)
    : impl_(std::make_unique<Impl>(timeout)) {
  Stream& stream = impl_->stream.emplace(impl_->io, os::connect_to_abstract(socket_name));
  throw_on(stream.error());
  if (os::peer_user(stream.socket().native_handle()) != owner) {
    throw ConnectionError("its local socket belongs to another user");
  }
}

BlockingStream::BlockingStream(BlockingStream&& other) noexcept = default;
BlockingStream::~BlockingStream() = default;

bool BlockingStream::is_local() const {
  const tcp::socket& socket = impl_->stream->socket();
  ErrorCode error;
  const asio::ip::address theirs = socket.remote_endpoint(error).address();
  throw_on(error);
  return theirs.is_loopback() || theirs == socket.local_endpoint(error).address();
}

bool BlockingStream::write(BytesView bytes) {
  impl_->restart_timeout();
  if (!impl_->read_until([this] { return impl_->stream->is_established(); })) {
    return false;
  }
  impl_->write(bytes);
  return true;
}

bool BlockingStream::read_until(const std::function<bool(ByteQueue& input)>& take) {
  impl_->restart_timeout();
  return impl_->read_until([&] { return take(impl_->input); });
}

}  // namespace covey::net
