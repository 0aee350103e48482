#include "core/server/listings.hpp"

namespace covey::server {
namespace {

void encode(const tree::Tree& tree, const tree::Node& node, wire::Writer out) {
  out.write(node.child_count());
  tree.for_each_child(node, [&out](const tree::Node& child) { out.write(child.name()); });
}

}  // namespace

void Listings::write(const tree::Tree& tree, const tree::Node& node, wire::Writer& out) {
  if (node.child_count() < kFewestKeptChildren) {
    encode(tree, node, out);
    return;
  }
  const auto [kept, is_new] = kept_.try_emplace(node.path());
  if (is_new) {
    encode(tree, node, wire::Writer(kept->second));
  }
  out.write_raw(kept->second);
}

void Listings::children_changed(BytesView path) {
  if (!kept_.empty()) {
    kept_.erase(path);
  }
}

}  // namespace covey::server
