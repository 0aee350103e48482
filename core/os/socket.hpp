#pragma once

// The socket calls that Asio lacks, or would make without the close-on-exec flag. Unless noted
// otherwise, a function that fails returns false or an empty descriptor, and sets errno.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/os/descriptor.hpp"

struct sockaddr;  // NOLINT(readability-identifier-naming)

namespace covey::os {

// TCP

// A `backlog` that is not positive asks for the system's largest. `shares_port` allows a port that
// reserve_port() holds. A socket on an IPv6 address also accepts IPv4.
Descriptor listen_on(const sockaddr* address, std::size_t size, int backlog, bool shares_port);
// Never blocks. It writes the caller's address to `caller`.
Descriptor accept_connection(int listener, sockaddr* caller, std::size_t capacity);
// Frees the port. Closing is not enough for that, because a forked child may share the descriptor.
void stop_listening(int listener);

// Opens a socket that no child process keeps, even one that forks without exec. A copy in a child
// would hide this process's death from the other end.
Descriptor open_private_socket(int family);
// Runs `close`, which must close that socket. No thread can fork meanwhile.
void close_private_socket(int socket, const std::function<void()>& close);

// These two never block. They return the number of bytes moved, or nothing on failure, which is
// EAGAIN if the socket is not ready. Receiving zero bytes means that the input has ended.
std::optional<std::size_t> receive_some(int socket, std::span<char> buffer);
std::optional<std::size_t> send_some(int socket, BytesView bytes);

// The socket takes no more output while this much has not been sent. Bytes that are on their way
// do not count, so this does not limit the throughput of a link.
void limit_unsent_bytes(int socket, int bytes);
// Returns how much of the socket's output the other side has yet to acknowledge.
std::size_t unacknowledged_bytes(int socket);
// Whether that output is held up by the network, and not by the other side's failure to read.
bool is_waiting_for_network(int socket);
// Whether the other side has ended its output, or the connection has failed.
bool has_hung_up(int socket);

// Drops the bytes that have arrived. Returns false if there were none.
bool discard_input(int socket);

// A port on 127.0.0.1 that refuses connections, and that only a listener with `shares_port` can
// use.
struct ReservedPort {
  Descriptor socket;
  std::uint16_t number;
};
// Throws std::system_error.
ReservedPort reserve_port();

struct HostLookup {
  std::vector<std::string> addresses;
  std::string error;
  bool is_definite = false;  // The name has exactly these addresses, which may be none.
};
// Blocks for as long as the name servers take.
HostLookup look_up_host(const std::string& host);

// Unix sockets

// A socket in Linux's abstract namespace needs no directory and leaves no file. Anyone on the host
// can reach it, so each end must check the other's peer_user(). A name that is too long is cut.
Descriptor listen_on_abstract(const std::string& name);
Descriptor connect_to_abstract(const std::string& name);

// Returns the user at the other end, or nothing if the kernel cannot tell.
std::optional<std::uint32_t> peer_user(int socket);
inline bool is_owner_or_root(std::uint32_t user, std::uint32_t owner) {
  return user == owner || user == 0;
}
// Whether the process that made this socket pair still exists. Throws std::system_error.
bool is_creator_alive(int socket);

// A `path` that begins with '@' names an abstract socket.
bool send_datagram(std::string path, BytesView bytes);

// These three never block, and are for a socket that keeps the bounds of messages.
// Returns false only if the socket is full. A packet for a closed socket is dropped.
bool send_packet(int socket, BytesView packet);
// Returns nothing if no packet is waiting, and an empty packet once the other end has closed.
std::optional<Bytes> receive_packet(int socket, std::size_t max_bytes);
// Whether most of the send buffer is free.
bool has_room_to_send(int socket);

}  // namespace covey::os
