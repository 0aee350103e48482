#include "core/server/clients/child_list_cache.hpp"

namespace covey::server {
namespace {

void encode_names(const tree::Tree& tree, const tree::Node& node, Writer out) {
  out.write(node.child_count());
  tree.for_each_child(node, [&out](const tree::Node& child) { out.write(child.name()); });
}

}  // namespace

void ChildListCache::write(const tree::Tree& tree, const tree::Node& node, Writer& out) {
  if (node.child_count() < kMinCachedChildren) {
    encode_names(tree, node, out);
    return;
  }
  const auto [kept, is_new] = cached_.try_emplace(node.path());
  if (is_new) {
    encode_names(tree, node, Writer(kept->second));
  }
  out.write_raw(kept->second);
}

void ChildListCache::children_changed(BytesView path) {
  if (!cached_.empty()) {
    cached_.erase(path);
  }
}

}  // namespace covey::server
