#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/codec.hpp"
#include "core/base/text.hpp"
#include "core/client/client.hpp"
#include "core/protocol/constants.hpp"

namespace covey::client {

// A server keeps one watch of each kind on a path.
enum class WatchKind : std::uint8_t { data, children, persistent, recursive, branch };

// A fenced write travels as a multi that starts with a check of each node of the fence.
enum class Fenced : std::uint8_t { no, single, multi };

// One request, from its submission until it is answered or fails, like ZooKeeper's Packet.
struct Call {
  CallId id{};
  protocol::Opcode opcode{};
  Bytes body;                      // The body is kept so that it can be sent again.
  std::vector<std::string> paths;  // These are the paths of a multi's operations, for messages.
  Completion done;
  Instant deadline = kNever;
  SessionId session{};
  WatcherId watcher{};
  std::optional<WatchKind> watch;
  Fenced fenced = Fenced::no;
  std::uint32_t fence_checks = 0;
  // This read must not see later writes even if it is sent again, so those writes wait for it.
  bool delays_writes = false;
  bool is_internal = false;  // The client itself made the call, for the current connection only.

  std::int32_t xid = 0;
  std::uint32_t times_sent = 0;
  // A write gets its serial number when it is first sent to a Covey server.
  std::uint64_t serial = 0;
  bool abandoned = false;  // The caller has been answered, but the reply is still to come.

  [[nodiscard]] bool is_write() const { return protocol::is_write(opcode); }
  [[nodiscard]] bool may_have_applied() const { return is_write() && times_sent > 0; }
  // Whether a read-only server must not get the call. A close there ends the temporary session.
  [[nodiscard]] bool needs_session() const {
    return (is_write() && opcode != protocol::Opcode::close_session) || session != SessionId{} ||
           opcode == protocol::Opcode::get_ephemerals;
  }
  // Returns the size that servers compare with jute.maxbuffer.
  [[nodiscard]] std::size_t size() const { return sizeof(protocol::RequestHeader) + body.size(); }
  // Returns the path, including the chroot. Every request that has one path starts with it.
  [[nodiscard]] std::string_view path() const { return Reader(body).read<BytesView>(); }
};

// Quotes a path for a message, and shortens it if it is very long.
inline std::string quoted_path(std::string_view path) {
  constexpr std::size_t kLongest = 200;
  return printable(path.substr(0, kLongest)) + (path.size() > kLongest ? "..." : "");
}

// Returns a server's path as the caller knows it.
constexpr std::string_view without_chroot(std::string_view path, std::string_view chroot) {
  if (chroot.empty() || !path.starts_with(chroot)) {
    return path;
  }
  const std::string_view rest = path.substr(chroot.size());
  if (rest.empty()) {
    return "/";
  }
  return rest.starts_with('/') ? rest : path;
}

}  // namespace covey::client
