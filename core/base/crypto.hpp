#pragma once

#include <string>

#include "core/base/bytes.hpp"
#include "core/base/entropy.hpp"

namespace covey {

// Both are weak, and are here only because ZooKeeper's authentication schemes are made of them.
Bytes md5(BytesView bytes);
Bytes sha1(BytesView bytes);

std::string hex(BytesView bytes);
std::string base64(BytesView bytes);

// Sixteen random bytes.
Bytes make_secret(const Entropy& entropy);
// Takes the same time wherever the two differ.
bool same_secret(BytesView one, BytesView other);

}  // namespace covey
