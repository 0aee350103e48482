#pragma once

#include <optional>
#include <string>

#include "core/base/bytes.hpp"
#include "core/base/entropy.hpp"

namespace covey {

// MD5 and SHA-1 are weak. They are here only because ZooKeeper's authentication schemes use them.
Bytes md5(BytesView bytes);
Bytes sha1(BytesView bytes);

std::string hex(BytesView bytes);
std::string base64(BytesView bytes);
// Returns nothing unless base64() would give this text.
std::optional<Bytes> from_base64(BytesView encoded);

// Returns sixteen random bytes.
Bytes make_secret(const Entropy& entropy);
// Compares in constant time.
bool same_secret(BytesView one, BytesView other);

}  // namespace covey
