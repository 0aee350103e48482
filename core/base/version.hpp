#pragma once

#include <string>
#include <string_view>

namespace covey {

// Such as "0.1.0".
std::string_view covey_version();

// In the shape that tools parse. It begins with the ZooKeeper release whose protocol Covey speaks,
// because clients choose features by that number.
std::string_view zookeeper_version();

// Such as "OpenSSL 3.0.22 (built in)". It names the library that is running.
std::string openssl_version();

}  // namespace covey
