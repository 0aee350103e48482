#pragma once

#include <string>

#include "core/base/bytes.hpp"
#include "core/base/entropy.hpp"

namespace covey {

// MD5 and SHA-1 are weak. They are here only because ZooKeeper's authentication schemes use them.
Bytes md5(BytesView bytes);
Bytes sha1(BytesView bytes);

std::string hex(BytesView bytes);
std::string base64(BytesView bytes);

// Returns sixteen random bytes.
Bytes make_secret(const Entropy& entropy);
// Compares in constant time.
bool same_secret(BytesView one, BytesView other);

}  // namespace covey
