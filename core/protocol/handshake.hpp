#pragma once

// The first frame each way, and the extensions that Covey's client and server agree on in it.
// README.md in this folder describes them.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/base/bytes.hpp"
#include "core/base/codec.hpp"
#include "core/base/ids.hpp"

namespace covey::protocol {

inline constexpr std::size_t kPasswordBytes = 16;
inline constexpr std::uint32_t kExtensionVersion = 1;

// Bits for what each side can do beyond version 1 of the extensions. Those that both set count.
namespace capability {
inline constexpr std::uint64_t kClusterId = 1U << 0U;
inline constexpr std::uint64_t kRecipeParents = 1U << 1U;  // From feature level 2 on.
inline constexpr std::uint64_t kAll = kClusterId | kRecipeParents;
}  // namespace capability

struct ConnectRequest {
  Zxid last_zxid_seen{};
  std::int32_t timeout_ms = 0;
  SessionId session{};
  BytesView password;
  std::optional<bool> read_only;        // Old clients leave it out.
  std::uint32_t extension_version = 0;  // The newest that the client speaks; 0 for none.
  std::uint64_t capabilities = 0;
  ClusterId known_cluster{};  // Zero if it knows none yet.
};

enum class SessionRefusal : std::uint8_t {
  none,
  session_expired,
  history_behind,  // The client has seen a zxid that this cluster never reached.
  other_cluster,   // Only for a client with capability::kClusterId.
};

struct Extensions {
  std::uint32_t version;
  std::uint32_t max_request_bytes;
  SessionRefusal refusal;
  MayEnd in_first_release;
  std::uint64_t capabilities = 0;
  ClusterId cluster{};  // A restored cluster goes by the id of the one that it continues.
};

struct ConnectResponse {
  std::int32_t timeout_ms = 0;  // 0 if the session is refused.
  SessionId session{};
  BytesView password;
  std::optional<bool> read_only;         // Only if the request had it.
  std::optional<Extensions> extensions;  // Only if the request asked.
};

// With extensions, this stands between the header and the body of every write.
// It does not count towards the request limit.
struct WriteSerial {
  std::uint64_t serial;    // Rises with each new write of a session, and is kept on a resend.
  std::uint64_t answered;  // The client has the outcomes of all writes up to this serial.
};
inline constexpr std::size_t kWriteSerialBytes = 16;

// With extensions, the body of a ping and of its reply, which a quorum has confirmed.
struct Heartbeat {
  std::uint64_t number;
};

void write_frame(Bytes& out, const ConnectRequest& request);
void write_frame(Bytes& out, const ConnectResponse& response);
std::optional<ConnectRequest> read_connect_request(BytesView frame);
std::optional<ConnectResponse> read_connect_response(BytesView frame);

}  // namespace covey::protocol
