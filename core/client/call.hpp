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

// The watches that a server keeps apart on one path.
enum class WatchKind : std::uint8_t { data, children, persistent, recursive };

// A fenced write travels as a multi that starts with a check.
enum class Fenced : std::uint8_t { no, single, multi };

// One request, from its submission until it is answered or given up.
struct Call {
  CallId id{};
  protocol::Opcode opcode{};
  Bytes body;                      // Kept so that it can be sent again.
  std::vector<std::string> paths;  // Of a multi's operations, for messages.
  Completion done;
  Instant deadline = kNever;
  SessionId session{};
  WatcherId watcher{};
  std::optional<WatchKind> watch;
  Fenced fenced = Fenced::no;
  bool delays_writes = false;
  bool is_internal = false;  // Ours, and good for one connection only.

  std::int32_t xid = 0;
  std::uint32_t times_sent = 0;
  std::uint64_t serial = 0;  // Of a write, once a server with extensions has been sent it.
  bool abandoned = false;    // Its caller has been answered, but its reply is still to come.

  [[nodiscard]] bool is_write() const { return protocol::is_write(opcode); }
  [[nodiscard]] bool may_have_applied() const { return is_write() && times_sent > 0; }
  // Whether a read-only server must not be sent it. A close merely ends the visit there.
  [[nodiscard]] bool needs_session() const {
    return (is_write() && opcode != protocol::Opcode::close_session) || session != SessionId{} ||
           opcode == protocol::Opcode::get_ephemerals;
  }
  // As servers count it against their limit.
  [[nodiscard]] std::size_t size() const { return sizeof(protocol::RequestHeader) + body.size(); }
  // With the chroot. Every request that has one path starts with it.
  [[nodiscard]] std::string_view path() const { return Reader(body).read<BytesView>(); }
};

// For a message, which a path of a megabyte must not drown.
inline std::string quoted_path(std::string_view path) {
  constexpr std::size_t kLongest = 200;
  return printable(path.substr(0, kLongest)) + (path.size() > kLongest ? "..." : "");
}

// A path as the caller knows it.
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
