#pragma once

// The members of an ensemble, in the text that zoo.cfg, reconfig and /zookeeper/config share.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/endpoint.hpp"
#include "core/base/ids.hpp"

namespace covey::protocol {

inline constexpr std::string_view kEnsemblePath = "/zookeeper/config";
inline constexpr std::string_view kMemberPrefix = "server.";

// One server.N line.
struct Member {
  ServerId id{};
  Endpoint quorum;
  std::uint16_t election_port = 0;  // Never opened, because elections use the quorum port.
  bool observer = false;
  std::optional<Endpoint> client;  // Its host is empty if the line gives only a port.

  bool operator==(const Member&) const = default;
};

struct Ensemble {
  std::vector<Member> members;  // Sorted by id. A standalone server has none.
  Zxid version{};               // The zxid of the last reconfig, or zero for zoo.cfg's list.

  [[nodiscard]] const Member* find(ServerId id) const;
  [[nodiscard]] std::vector<ServerId> voters() const;
  // Adds the member, in place of any member with the same id.
  void put(Member member);
};

// Each of these returns nothing for malformed text.
std::optional<ServerId> parse_server_id(std::string_view digits);
std::optional<std::string> parse_host(std::string_view host);
// `addresses` is what follows the "=" in a server.N line.
std::optional<Member> parse_member(ServerId id, std::string_view addresses);
std::optional<Member> parse_member(std::string_view line);

// Parses the data of /zookeeper/config, which only a leader writes.
Ensemble parse_ensemble(std::string_view lines);

std::string to_string(const Member& member);
std::string to_string(const Ensemble& ensemble);
// Returns the members' lines as a reconfig request lists them.
std::string reconfig_list(const Ensemble& ensemble);

}  // namespace covey::protocol
