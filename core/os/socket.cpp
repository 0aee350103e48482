#include "core/os/socket.hpp"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "core/base/limits.hpp"
#include "core/os/process.hpp"

namespace covey::os {
namespace {

Descriptor open_socket(int family) {
  return Descriptor(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

bool set_option(const Descriptor& socket, int level, int name, int value) {
  return setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

struct PrivateSockets {
  std::mutex mutex;
  std::set<int> open;
};

// The object is never destroyed, because clients may still be running while the host exits.
PrivateSockets& private_sockets() {
  static auto* const instance = new PrivateSockets;
  return *instance;
}

void close_private_sockets_in_child() {
  for (const int socket : std::exchange(private_sockets().open, {})) {
    close(socket);
  }
  private_sockets().mutex.unlock();
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): converting a lambda cannot throw.
const bool kHandlesForks =
    on_fork([] { private_sockets().mutex.lock(); }, [] { private_sockets().mutex.unlock(); },
            close_private_sockets_in_child);

// A path that begins with a zero byte is abstract.
struct UnixAddress {
  explicit UnixAddress(const std::string& path)
      : size(offsetof(sockaddr_un, sun_path) +
             path.copy(address.sun_path, sizeof address.sun_path)) {}

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size;
};

std::optional<ucred> peer_credentials(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? std::optional(peer)
                                                                        : std::nullopt;
}

}  // namespace

Descriptor listen_on(const sockaddr* address, std::size_t size, int backlog, bool shares_port) {
  Descriptor socket = open_socket(address->sa_family);
  if (!socket) {
    return {};
  }
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(socket, SOL_SOCKET, SO_REUSEPORT, shares_port ? 1 : 0);
  if (address->sa_family == AF_INET6) {
    set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  }
  const bool listens = bind(socket.get(), address, size) == 0 &&
                       listen(socket.get(), backlog > 0 ? backlog : SOMAXCONN) == 0;
  return listens ? std::move(socket) : Descriptor();
}

Descriptor accept_connection(int listener, sockaddr* caller, std::size_t capacity) {
  auto size = static_cast<socklen_t>(capacity);
  return Descriptor(accept4(listener, caller, &size, SOCK_CLOEXEC));
}

void stop_listening(int listener) {
  shutdown(listener, SHUT_RDWR);
}

Descriptor open_private_socket(int family) {
  const std::scoped_lock lock(private_sockets().mutex);
  Descriptor socket = open_socket(family);
  if (socket) {
    private_sockets().open.insert(socket.get());
  }
  return socket;
}

void close_private_socket(int socket, const std::function<void()>& close) {
  const std::scoped_lock lock(private_sockets().mutex);
  private_sockets().open.erase(socket);
  close();
}

std::optional<std::size_t> receive_some(int socket, std::span<char> buffer) {
  const ssize_t size = recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
  return size < 0 ? std::nullopt : std::optional<std::size_t>(size);
}

std::optional<std::size_t> send_some(int socket, BytesView bytes) {
  const ssize_t size = send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return size < 0 ? std::nullopt : std::optional<std::size_t>(size);
}

void limit_unsent_bytes(int socket, int bytes) {
  setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &bytes, sizeof bytes);
}

std::size_t unacknowledged_bytes(int socket) {
  int bytes = 0;
  ioctl(socket, SIOCOUTQ, &bytes);
  return static_cast<std::size_t>(bytes);
}

// A packet that this host has dropped itself is not in flight, so the window counts too.
bool is_waiting_for_network(int socket) {
  tcp_info state{};
  socklen_t size = sizeof state;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &state, &size);
  return state.tcpi_unacked > 0 || state.tcpi_snd_wnd > state.tcpi_snd_mss;
}

bool has_hung_up(int socket) {
  pollfd watched{.fd = socket, .events = POLLRDHUP};
  return poll(&watched, 1, 0) == 1;
}

bool discard_input(int socket) {
  std::array<char, 64 * kKiB> unused;
  return recv(socket, unused.data(), unused.size(), MSG_TRUNC) > 0;
}

// The socket becomes shareable only after the bind. Otherwise the kernel could pick a port that
// another cluster has reserved.
ReservedPort reserve_port() {
  Descriptor socket = open_socket(AF_INET);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!socket || bind(socket.get(), generic, size) != 0 ||
      getsockname(socket.get(), generic, &size) != 0 ||
      !set_option(socket, SOL_SOCKET, SO_REUSEPORT, 1)) {
    throw_last_error("cannot reserve a port on 127.0.0.1");
  }
  return {std::move(socket), ntohs(address.sin_port)};
}

HostLookup look_up_host(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &first); error != 0) {
    return {.error = error == EAI_SYSTEM ? last_error() : gai_strerror(error),
            .is_definite = error == EAI_NONAME || error == EAI_NODATA};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  HostLookup lookup{.is_definite = true};
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> address{};
    if (getnameinfo(entry->ai_addr, entry->ai_addrlen, address.data(), address.size(), nullptr, 0,
                    NI_NUMERICHOST) == 0) {
      lookup.addresses.emplace_back(address.data());
    }
  }
  return lookup;
}

Descriptor listen_on_abstract(const std::string& name) {
  const UnixAddress address('\0' + name);
  return listen_on(address.get(), address.size, /*backlog=*/0, /*shares_port=*/false);
}

Descriptor connect_to_abstract(const std::string& name) {
  const UnixAddress address('\0' + name);
  Descriptor socket = open_socket(AF_UNIX);
  const bool connects = socket && connect(socket.get(), address.get(), address.size) == 0;
  return connects ? std::move(socket) : Descriptor();
}

std::optional<std::uint32_t> peer_user(int socket) {
  // Inside a container, every user that the container does not map appears as this user and pid 0.
  constexpr uid_t kNobody = 65534;
  const auto peer = peer_credentials(socket);
  return peer && (peer->uid != kNobody || peer->pid != 0) ? std::optional(peer->uid) : std::nullopt;
}

bool is_creator_alive(int socket) {
  const auto creator = peer_credentials(socket);
  if (!creator) {
    throw_last_error("cannot use the control socket");
  }
  return kill(creator->pid, 0) == 0 || errno != ESRCH;
}

bool send_datagram(std::string path, BytesView bytes) {
  if (path.starts_with('@')) {
    path.front() = '\0';
  }
  const UnixAddress address(path);
  const Descriptor sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return sendto(sender.get(), bytes.data(), bytes.size(), 0, address.get(), address.size) >= 0;
}

bool send_packet(int socket, BytesView packet) {
  return send(socket, packet.data(), packet.size(), MSG_DONTWAIT | MSG_NOSIGNAL) > 0 ||
         errno != EAGAIN;
}

std::optional<Bytes> receive_packet(int socket, std::size_t max_bytes) {
  Bytes packet(max_bytes, '\0');
  const ssize_t size = recv(socket, packet.data(), packet.size(), MSG_DONTWAIT);
  if (size < 0 && errno == EAGAIN) {
    return std::nullopt;
  }
  return packet.substr(0, size > 0 ? size : 0);
}

bool has_room_to_send(int socket) {
  pollfd watched{.fd = socket, .events = POLLOUT};
  return poll(&watched, 1, 0) == 1;
}

}  // namespace covey::os
