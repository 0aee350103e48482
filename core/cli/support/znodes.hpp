#pragma once

// What the commands on znodes have in common.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/cli/support/connection.hpp"
#include "core/cli/support/json.hpp"

namespace covey::cli {

struct ZnodeArguments {
  ConnectionArguments connection;
  std::string path;
  bool json = false;
};

Argument version_option(std::optional<std::int32_t>& version, std::string help);

// Zxids and session ids are written in hexadecimal, in JSON too: jq and JavaScript would round
// them.
template <typename Id>
std::string hex_of(Id id) {
  return text("{:#x}", raw(id));
}

Json json_of(const protocol::Stat& stat);

// The start of the data, quoted, for one line of a listing.
std::string preview_of(DataView data);

// From entries such as "digest:ann:HASH:rw".
std::vector<client::Acl> parse_acl(std::span<const std::string> entries);

}  // namespace covey::cli
