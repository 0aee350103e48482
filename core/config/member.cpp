#include "core/config/member.hpp"

#include <algorithm>
#include <vector>

#include "core/base/text.hpp"
#include "core/config/value.hpp"

namespace covey::config {
namespace {

constexpr std::string_view kShape =
    "host:quorumPort:electionPort[:observer][;[clientHost:]clientPort], with IPv6 in brackets";

bool holds_only(std::string_view subject, std::string_view allowed) {
  return subject.find_first_not_of(allowed) == std::string_view::npos;
}

// Splits at colons, except those inside a leading pair of brackets.
std::vector<std::string_view> fields_of(std::string_view address) {
  const std::size_t bracketed = address.starts_with('[') ? address.find(']') + 1 : 0;
  std::vector<std::string_view> fields = split(address.substr(bracketed), ':');
  fields.front() = trimmed(address.substr(0, address.find(':', bracketed)));
  return fields;
}

std::string host_in(const Property& line, std::string_view field) {
  if (auto host = parse_host(field)) {
    return *std::move(host);
  }
  reject_value(line, kShape);
}

std::uint16_t port_in(const Property& line, std::string_view field) {
  if (const auto port = parse_number(field, 1, 65535)) {
    return static_cast<std::uint16_t>(*port);
  }
  reject_value(line, text("{} and ports from 1 to 65535", kShape));
}

ServerId id_in(const Property& line) {
  const std::string_view digits = std::string_view(line.key).substr(kMemberPrefix.size());
  if (const auto id = parse_number(digits, 1, kLargestInt)) {
    return static_cast<ServerId>(*id);
  }
  reject(line, "must end in a server id of 1 or more. Renumber it here and in that server's myid.");
}

Endpoint client_in(const Property& line, std::string_view address) {
  const auto fields = fields_of(address);
  if (fields.size() > 2) {
    reject_value(line, kShape);
  }
  return {fields.size() == 2 ? host_in(line, fields.front()) : "", port_in(line, fields.back())};
}

}  // namespace

Member parse_member(const Property& line) {
  if (line.value.find('|') != std::string::npos) {
    reject(line, "gives several addresses, and Covey uses one for each server. Keep one.");
  }
  const auto parts = split(line.value, ';');
  const auto fields = fields_of(parts.front());
  const std::string role = fields.size() == 4 ? lower_case(fields.back()) : "participant";
  if (parts.size() > 2 || fields.size() < 3 || fields.size() > 4 ||
      (role != "participant" && role != "observer")) {
    reject_value(line, kShape);
  }
  Member member{.id = id_in(line),
                .quorum = {host_in(line, fields[0]), port_in(line, fields[1])},
                .election_port = port_in(line, fields[2]),
                .observer = role == "observer"};
  if (parts.size() == 2 && !parts.back().empty()) {
    member.client = client_in(line, parts.back());
  }
  return member;
}

std::optional<std::string> parse_host(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  std::string name = lower_case(host);
  if (name.empty() || std::ranges::count(name, ':') == 1 ||
      !holds_only(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_:%")) {
    return std::nullopt;
  }
  return name;
}

std::string to_string(const Endpoint& endpoint) {
  return endpoint.host.find(':') == std::string::npos
             ? text("{}:{}", endpoint.host, endpoint.port)
             : text("[{}]:{}", endpoint.host, endpoint.port);
}

std::string to_string(const Member& member) {
  std::string line = text("{}{}={}:{}:{}", kMemberPrefix, raw(member.id), to_string(member.quorum),
                          member.election_port, member.observer ? "observer" : "participant");
  if (const auto& client = member.client) {
    line +=
        ';' + to_string(Endpoint{client->host.empty() ? "0.0.0.0" : client->host, client->port});
  }
  return line;
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || (host.starts_with("127.") && holds_only(host, "0123456789.")) ||
         (host.ends_with('1') && host.find(':') != std::string_view::npos &&
          holds_only(host.substr(0, host.size() - 1), "0:"));
}

bool is_wildcard(std::string_view host) {
  return !host.empty() && holds_only(host, "0.:");
}

}  // namespace covey::config
