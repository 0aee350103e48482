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

// Whether `path` is `root` or one of its descendants.
constexpr bool is_in_branch(std::string_view path, std::string_view root) {
  return root == "/" ||
         (path.starts_with(root) && (path.size() == root.size() || path[root.size()] == '/'));
}

}  // namespace covey::protocol
