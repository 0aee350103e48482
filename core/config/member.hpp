#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/ids.hpp"
#include "core/config/properties.hpp"

namespace covey::config {

struct Endpoint {
  std::string host;  // A name or an address, without brackets.
  std::uint16_t port = 0;

  bool operator==(const Endpoint&) const = default;
};

// One server.N line.
struct Member {
  ServerId id{};
  Endpoint quorum;
  std::uint16_t election_port = 0;  // Never opened: elections use the quorum port.
  bool observer = false;
  std::optional<Endpoint> client;  // Its host is empty if the line gives only a port.

  bool operator==(const Member&) const = default;
};

inline constexpr std::string_view kMemberPrefix = "server.";

Member parse_member(const Property& line);
// A host without its brackets, if it is well formed.
std::optional<std::string> parse_host(std::string_view host);

std::string to_string(const Endpoint& endpoint);
// The whole line, as ZooKeeper prints it.
std::string to_string(const Member& member);

// These judge the text alone, and ask no resolver.
bool is_loopback(std::string_view host);
bool is_wildcard(std::string_view host);

}  // namespace covey::config
