#include "core/protocol/ensemble.hpp"

#include <algorithm>
#include <utility>

#include "core/base/parse.hpp"
#include "core/base/text.hpp"

namespace covey::protocol {
namespace {

constexpr std::string_view kVersionPrefix = "version=";

// Splits at colons, except those inside a leading pair of brackets.
std::vector<std::string_view> fields_of(std::string_view address) {
  const std::size_t bracketed = address.starts_with('[') ? address.find(']') + 1 : 0;
  std::vector<std::string_view> fields = split(address.substr(bracketed), ':');
  fields.front() = trimmed(address.substr(0, address.find(':', bracketed)));
  return fields;
}

std::optional<std::uint16_t> parse_port(std::string_view digits) {
  const auto port = parse_number<std::uint16_t>(digits);
  return port == 0 ? std::nullopt : port;
}

std::optional<Endpoint> parse_client(std::string_view address) {
  const auto fields = fields_of(address);
  const auto host = fields.size() == 2 ? parse_host(fields.front()) : "";
  const auto port = parse_port(fields.back());
  return fields.size() <= 2 && host && port ? std::optional(Endpoint{*host, *port}) : std::nullopt;
}

}  // namespace

const Member* Ensemble::find(ServerId id) const {
  const auto member = std::ranges::find(members, id, &Member::id);
  return member == members.end() ? nullptr : &*member;
}

std::vector<ServerId> Ensemble::voters() const {
  std::vector<ServerId> ids;
  for (const Member& member : members) {
    if (!member.observer) {
      ids.push_back(member.id);
    }
  }
  return ids;
}

void Ensemble::put(Member member) {
  std::erase_if(members, [&](const Member& other) { return other.id == member.id; });
  const auto place = std::ranges::lower_bound(members, member.id, {}, &Member::id);
  members.insert(place, std::move(member));
}

std::optional<ServerId> parse_server_id(std::string_view digits) {
  const auto id = parse_number<std::int32_t>(digits);
  return id >= 0 ? std::optional(static_cast<ServerId>(*id)) : std::nullopt;
}

std::optional<std::string> parse_host(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  std::string name = lower_case(host);
  if (name.empty() || std::ranges::count(name, ':') == 1 ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:%") != std::string::npos) {
    return std::nullopt;
  }
  return name;
}

std::optional<Member> parse_member(ServerId id, std::string_view addresses) {
  const auto parts = split(addresses, ';');
  const auto fields = fields_of(parts.front());
  const std::string role = fields.size() == 4 ? lower_case(fields.back()) : "participant";
  if (parts.size() > 2 || fields.size() < 3 || fields.size() > 4 ||
      (role != "participant" && role != "observer")) {
    return std::nullopt;
  }
  const auto host = parse_host(fields[0]);
  const auto quorum_port = parse_port(fields[1]);
  const auto election_port = parse_port(fields[2]);
  const bool has_client = parts.size() == 2 && !parts.back().empty();
  const auto client = has_client ? parse_client(parts.back()) : std::nullopt;
  if (!host || !quorum_port || !election_port || has_client != client.has_value()) {
    return std::nullopt;
  }
  return Member{id, {*host, *quorum_port}, *election_port, role == "observer", client};
}

std::optional<Member> parse_member(std::string_view line) {
  const auto sides = split(line, '=');
  if (sides.size() != 2 || !sides.front().starts_with(kMemberPrefix)) {
    return std::nullopt;
  }
  const auto id = parse_server_id(sides.front().substr(kMemberPrefix.size()));
  return id ? parse_member(*id, sides.back()) : std::nullopt;
}

Ensemble parse_ensemble(std::string_view lines) {
  Ensemble ensemble;
  for (const std::string_view line : split(lines, '\n')) {
    if (auto member = parse_member(line)) {
      ensemble.put(std::move(*member));
    } else if (line.starts_with(kVersionPrefix)) {
      ensemble.version =
          Zxid{parse_number<std::uint64_t>(line.substr(kVersionPrefix.size()), 16).value_or(0)};
    }
  }
  return ensemble;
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

std::string to_string(const Ensemble& ensemble) {
  std::string lines;
  for (const Member& member : ensemble.members) {
    lines += to_string(member) + '\n';
  }
  return text("{}{}{:x}", lines, kVersionPrefix, raw(ensemble.version));
}

std::string reconfig_list(const Ensemble& ensemble) {
  std::string lines;
  for (const Member& member : ensemble.members) {
    lines += text("{}{}", lines.empty() ? "" : ",", to_string(member));
  }
  return lines;
}

}  // namespace covey::protocol
