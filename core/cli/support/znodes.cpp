#include "core/cli/support/znodes.hpp"

#include <limits>

#include "core/base/characters.hpp"

namespace covey::cli {

Argument version_option(std::optional<std::int32_t>& version, std::string help) {
  return option("--if-version", "N", number(version, 0, std::numeric_limits<std::int32_t>::max()),
                std::move(help));
}

Json json_of(const protocol::Stat& stat) {
  const bool ephemeral = stat.ephemeral_owner != SessionId{};
  return Json::object({{"version", stat.version},
                       {"cversion", stat.cversion},
                       {"aversion", stat.aversion},
                       {"data_length", stat.data_length},
                       {"num_children", stat.num_children},
                       {"ephemeral_owner", ephemeral ? Json(hex_of(stat.ephemeral_owner)) : Json()},
                       {"ctime", raw(stat.ctime)},
                       {"mtime", raw(stat.mtime)},
                       {"czxid", hex_of(stat.czxid)},
                       {"mzxid", hex_of(stat.mzxid)},
                       {"pzxid", hex_of(stat.pzxid)}});
}

std::string preview_of(DataView data) {
  constexpr std::size_t kCharacters = 60;
  const BytesView whole = data.value_or("");
  std::size_t count = 0;
  std::size_t end = 0;
  for_each_character(whole.substr(0, 4 * kCharacters), [&](char32_t, BytesView bytes) {
    end += ++count <= kCharacters ? bytes.size() : 0;
  });
  return printable(whole.substr(0, end)) + (end < whole.size() ? "..." : "");
}

}  // namespace covey::cli
