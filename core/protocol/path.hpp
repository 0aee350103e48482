#pragma once

#include <optional>
#include <string_view>

namespace covey::protocol {

// Returns why ZooKeeper would refuse this path, in words that can follow "the path". Returns
// nothing if the path is valid.
std::optional<std::string_view> path_problem(std::string_view path);

// "/a/b" gives "/a", and "/a" gives "/". The path must hold a slash.
constexpr std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == 0 ? 1 : slash);
}

// "/a/b" gives "b".
constexpr std::string_view name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace covey::protocol
