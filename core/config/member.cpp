#include "core/config/member.hpp"

#include <utility>

#include "core/config/value.hpp"

namespace covey::config {
namespace {

bool holds_only(std::string_view subject, std::string_view allowed) {
  return subject.find_first_not_of(allowed) == std::string_view::npos;
}

}  // namespace

Member member_of(const Property& line) {
  const auto id =
      protocol::parse_server_id(std::string_view(line.key).substr(kMemberPrefix.size()));
  if (!id) {
    reject(line, "must end in a server id: a whole number from 0 to 2147483647.");
  }
  if (line.value.find('|') != std::string::npos) {
    reject(line, "gives several addresses, and Covey uses one for each server. Keep one.");
  }
  auto member = protocol::parse_member(*id, line.value);
  if (!member) {
    reject_value(line,
                 "host:quorumPort:electionPort[:observer][;[clientHost:]clientPort], with IPv6 in "
                 "brackets and ports from 1 to 65535");
  }
  return *std::move(member);
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || (host.starts_with("127.") && holds_only(host, "0123456789.")) ||
         (host.ends_with('1') && host.find(':') != std::string_view::npos &&
          holds_only(host.substr(0, host.size() - 1), "0:"));
}

std::string dialled_host(const std::string& host) {
  return is_wildcard(host) ? "localhost" : host;
}

}  // namespace covey::config
