#include "core/admin/monitor/acl_filtered_view.hpp"

#include <vector>

#include "core/base/codec.hpp"

namespace covey::admin {

std::optional<std::string_view> why_znodes_are_hidden(const config::Config& config,
                                                      server::Mode mode) {
  const bool needs_certificate =
      config.tls_only && config.client_tls.client_auth == config::ClientAuth::need;
  if (needs_certificate || !config.options.access.required_schemes.empty()) {
    return "This server admits no anonymous client, so its page shows no znodes.";
  }
  if (mode == server::Mode::not_serving) {
    return "This server has no leader, so it answers no reads.";
  }
  return std::nullopt;
}

AclFilteredView::AclFilteredView(const tree::Tree& tree, const server::Access& access,
                                 Caller caller)
    : tree_(tree) {
  std::vector<tree::Identity> identities;
  if (caller == Caller::super_user || access.skip_acl) {
    identities.push_back({tree::kUncheckedScheme, ""});
  }
  identities_ = encode(identities);
}

bool AclFilteredView::may_read(const tree::Node& node) {
  const tree::Acl acl = tree_.acl_of(node);
  charge(sizeof node + node.parent_path().size() + node.name().size() + acl.encoded.size());
  return acl.permits(protocol::permission::kRead, {identities_});
}

const tree::Node* AclFilteredView::find_listable(BytesView path) {
  const tree::Node* const found = tree_.find(path);
  for (const tree::Node* node = found; node != nullptr && !over_budget() && may_read(*node);
       node = node->parent()) {
    if (node->parent() == nullptr) {
      return found;
    }
  }
  return nullptr;
}

}  // namespace covey::admin
