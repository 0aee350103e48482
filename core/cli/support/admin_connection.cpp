#include "core/cli/support/admin_connection.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <future>
#include <thread>
#include <utility>

#include "core/base/codec.hpp"
#include "core/base/parse.hpp"
#include "core/net/certificates.hpp"
#include "core/os/socket.hpp"

namespace covey::cli {
namespace {

using Clock = std::chrono::steady_clock;

// A piece of a backup may be a single large node.
constexpr std::size_t kMaxAnswerBytes = 4 * kLargestMaxRequestBytes;

// Patience is sized for a server's answer, and a dead first name server costs five seconds.
constexpr Milliseconds kLeastLookupPatience{6000};

constexpr const char* kStranger =
    "it does not answer as Covey does (is it ZooKeeper, or is TLS needed, or are there too many "
    "connections?)";

[[noreturn]] void fail() {
  throw ConnectionError(lower_case(os::last_error()));
}

// A lookup cannot be given a deadline, so one that is late is left behind on its thread.
std::shared_ptr<addrinfo> look_up(const Endpoint& address, Clock::time_point deadline) {
  std::packaged_task<std::shared_ptr<addrinfo>()> lookup([address] {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    return getaddrinfo(address.host.c_str(), text("{}", address.port).c_str(), &hints, &found) == 0
               ? std::shared_ptr<addrinfo>(found, freeaddrinfo)
               : nullptr;
  });
  auto result = lookup.get_future();
  std::thread(std::move(lookup)).detach();
  if (result.wait_until(deadline) != std::future_status::ready) {
    throw ConnectionError("the DNS look-up of its name timed out");
  }
  return result.get();
}

std::string host_of(int socket, decltype(getsockname) end) {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  if (end(socket, address, &size) != 0 ||
      getnameinfo(address, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) != 0) {
    fail();
  }
  return host.data();
}

}  // namespace

AdminConnection::AdminConnection(const Endpoint& address, const net::CertificateTls* tls,
                                 Milliseconds timeout)
    : timeout_(timeout) {
  const auto found = look_up(address, Clock::now() + std::max(timeout, kLeastLookupPatience));
  if (!found) {
    throw ConnectionError("its name does not resolve");
  }
  for (const addrinfo* next = found.get();; next = next->ai_next) {
    try {
      start_clock();
      connect_to(next->ai_family, next->ai_addr, next->ai_addrlen);
      break;
    } catch (const ConnectionError&) {
      if (next->ai_next == nullptr) {
        throw;
      }
    }
  }
  if (tls != nullptr) {
    tls_ = tls->dial(address.host);
    tls_->handshake();
    flush_tls();
    while (!tls_->established()) {
      read_more();
    }
  }
}

AdminConnection::AdminConnection(const std::string& socket_name, uid_t owner, Milliseconds timeout)
    : timeout_(timeout) {
  socket_ = os::connect_to_abstract(socket_name);
  if (!socket_) {
    fail();
  }
  if (os::peer_user(socket_.get()) != owner) {
    throw ConnectionError("its local socket belongs to another user");
  }
}

bool AdminConnection::is_local() const {
  const std::string theirs = host_of(socket_.get(), getpeername);
  return theirs.starts_with("127.") || theirs == host_of(socket_.get(), getsockname);
}

void AdminConnection::connect_to(int family, const void* address, std::size_t size) {
  socket_ = os::Descriptor(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket_ || (connect(socket_.get(), static_cast<const sockaddr*>(address), size) != 0 &&
                   errno != EINPROGRESS)) {
    fail();
  }
  wait_for(POLLOUT);
  int error = 0;
  socklen_t error_size = sizeof error;
  getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &error_size);
  if (error != 0) {
    errno = error;
    fail();
  }
}

void AdminConnection::wait_for(short events) {
  pollfd watched{.fd = socket_.get(), .events = events};
  while (Clock::now() < deadline_) {
    const auto left = std::chrono::ceil<Milliseconds>(deadline_ - Clock::now()).count();
    if (poll(&watched, 1, static_cast<int>(std::clamp<std::int64_t>(left, 0, 60'000))) > 0) {
      return;
    }
  }
  throw ConnectionError(text("no answer in {} ms", timeout_.count()));
}

void AdminConnection::send(const protocol::AdminRequest& order) {
  start_clock();
  Bytes plain;
  if (!std::exchange(has_sent_, true)) {
    plain = Bytes{protocol::kAdminMagic} + encode(protocol::kAdminVersion);
  }
  Writer(plain).write_frame(order);
  if (tls_) {
    tls_->write(plain);
    flush_tls();
  } else {
    write(plain);
  }
}

void AdminConnection::write(BytesView bytes) {
  while (!bytes.empty()) {
    wait_for(POLLOUT);
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EAGAIN) {
      fail();
    }
  }
}

void AdminConnection::flush_tls() {
  ByteQueue& output = tls_->output();
  write(output.unread());
  output.consume(output.size());
}

protocol::AdminResponse AdminConnection::receive() {
  start_clock();
  for (;; read_more()) {
    BytesView input = input_.unread();
    if (claimed_length(input) > kMaxAnswerBytes) {
      throw ConnectionError(kStranger);
    }
    if (const auto frame = take_frame(input)) {
      auto answer = decode<protocol::AdminResponse>(*frame);
      if (!answer) {
        throw ConnectionError(kStranger);
      }
      input_.consume(kLengthBytes + frame->size());
      has_heard_ = true;
      return *std::move(answer);
    }
  }
}

void AdminConnection::read_more() {
  wait_for(POLLIN);
  std::array<char, 64 * kKiB> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (count < 0 && errno == EAGAIN) {
    return;
  }
  if (count <= 0) {
    throw ConnectionError(has_heard_ ? "it closed the connection" : kStranger);
  }
  const BytesView arrived(buffer.data(), count);
  if (!tls_) {
    input_.back().append(arrived);
    return;
  }
  try {
    tls_->receive(arrived);
    for (BytesView plain = tls_->read(buffer); !plain.empty(); plain = tls_->read(buffer)) {
      input_.back().append(plain);
    }
  } catch (const net::TlsError& error) {
    throw ConnectionError(text("TLS failed: {}", error.what()));
  }
  flush_tls();
}

}  // namespace covey::cli
