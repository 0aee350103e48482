#pragma once

// Servers prove that they are members with one shared key: TLS 1.3 with a pre-shared key and a
// fresh key exchange, so that recorded traffic stays secret even if the key leaks later.

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "core/base/ids.hpp"
#include "core/base/logger.hpp"
#include "core/net/peer_tls.hpp"

namespace covey::net {

using SharedKey = std::array<std::uint8_t, 32>;

// A new key, as 64 hexadecimal digits in a private file. It never replaces a file.
void write_key_file(const std::string& path);
// Throws ConfigError.
SharedKey read_key_file(const std::string& path, const Logger& logger);

// A dialler names itself and the server that it wants. The second name is checked, and the
// handshake binds both to the key. Whether the dialler is a member is for the replica to say.
// Throws ConfigError.
std::unique_ptr<PeerTls> shared_key_tls(const SharedKey& key, ServerId self);

}  // namespace covey::net
