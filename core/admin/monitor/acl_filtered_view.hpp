#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/limits.hpp"
#include "core/config/config.hpp"
#include "core/server/report.hpp"
#include "core/tree/tree.hpp"

namespace covey::admin {

enum class Caller : std::uint8_t {
  // An anonymous caller has no identity, not even an IP address, because the request may come
  // from anyone's proxy or browser.
  anonymous,
  super_user,
};

// Returns a reason if an anonymous client could read no znode at all from this server.
std::optional<std::string_view> why_znodes_are_hidden(const config::Config& config,
                                                      server::Mode mode);

// The tree as one caller may see it, with a budget that limits the work for one response.
class AclFilteredView {
 public:
  AclFilteredView(const tree::Tree& tree, const server::Access& access, Caller caller);

  [[nodiscard]] const tree::Tree& tree() const { return tree_; }

  [[nodiscard]] bool may_read(const tree::Node& node);
  // Returns the node only if the caller may read it and all its ancestors. Use this for a path
  // that the caller did not name, because a node's name can be a secret too.
  [[nodiscard]] const tree::Node* find_listable(BytesView path);

  // Work is counted in bytes. A loop over nodes must end once over_budget() is true.
  void charge(std::size_t bytes) { bytes_charged_ += bytes; }
  [[nodiscard]] bool over_budget() const { return bytes_charged_ > kBudgetBytes; }

 private:
  static constexpr std::size_t kBudgetBytes = kMiB;

  const tree::Tree& tree_;
  Bytes identities_;
  std::size_t bytes_charged_ = 0;
};

}  // namespace covey::admin
