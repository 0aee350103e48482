#pragma once

#include <cstddef>
#include <span>

#include "core/protocol/records.hpp"
#include "core/tree/listings.hpp"

namespace covey::server {

// The list of names in a reply. A short list is read from the nodes. A long one is copied from the
// tree's Listings, which prepare() builds.
//
// A NameList is valid until the tree changes.
class NameList {
 public:
  // A list of this many names comes from the Listings.
  static constexpr std::size_t kMinIndexedNames = 256;
  // Up to this many names can be listed in about a millisecond, whatever has been prepared.
  static constexpr std::size_t kMaxQuickNames = 4096;
  // append_to() reserves this much more, so that a Stat after a long list causes no second copy.
  static constexpr std::size_t kSpareBytes = 2 * sizeof(protocol::Stat);

  // These work for about `budget`, and return whether the lists are now quick to make.
  static bool prepare(const tree::Tree& tree, std::span<const tree::Node* const> parents,
                      Work budget);
  static bool prepare(const tree::Tree& tree, SessionId owner, BytesView prefix, Work budget);

  // `names_in_request` counts the children of all the nodes that the same request lists.
  static NameList children(const tree::Tree& tree, const tree::Node& parent,
                           std::size_t names_in_request = 0);
  static NameList page(const tree::Tree& tree, const tree::Node& parent,
                       const protocol::ChildrenPageRequest& request);
  static NameList ephemerals(const tree::Tree& tree, SessionId owner, BytesView prefix);

  [[nodiscard]] std::size_t encoded_size() const {
    return sizeof indexed_.count + indexed_.bytes + copied_.size();
  }
  [[nodiscard]] bool has_more() const { return indexed_.has_more; }
  void append_to(Bytes& out) const;

 private:
  template <typename Names>
  static NameList copy_of(const Names& names);

  tree::SortedNames::Page indexed_;  // Its count and has_more hold for copied names too.
  Bytes copied_;
};

// Returns how many children these nodes have in all.
std::size_t count_children(std::span<const tree::Node* const> parents);

}  // namespace covey::server
