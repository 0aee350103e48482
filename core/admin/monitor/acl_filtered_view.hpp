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
  anonymous,  // With no identity at all, not even an address: it may be anyone's proxy or browser.
  super_user,
};

// Why an anonymous client would be shown no znode at all, if that is so.
std::optional<std::string_view> why_znodes_are_hidden(const config::Config& config,
                                                      server::Mode mode);

// What one caller may see of the tree, and how much more of it one answer may look at.
class AclFilteredView {
 public:
  AclFilteredView(const tree::Tree& tree, const server::Access& access, Caller caller);

  [[nodiscard]] const tree::Tree& tree() const { return tree_; }

  [[nodiscard]] bool may_read(const tree::Node& node);
  // The node, if the caller may read it and could have come upon it by listing from the root.
  // For the paths that we volunteer, since a name can be a secret too.
  [[nodiscard]] const tree::Node* find_listable(BytesView path);

  // Work is counted in bytes handled. A loop over nodes ends once its answer is tired.
  void charge(std::size_t bytes) { bytes_charged_ += bytes; }
  [[nodiscard]] bool over_budget() const { return bytes_charged_ > kBudgetBytes; }

 private:
  static constexpr std::size_t kBudgetBytes = kMiB;

  const tree::Tree& tree_;
  Bytes identities_;
  std::size_t bytes_charged_ = 0;
};

}  // namespace covey::admin
