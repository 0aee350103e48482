#pragma once

#include <algorithm>
#include <vector>

#include "core/protocol/records.hpp"

namespace covey::protocol {

// Cuts all of a node's child names down to the page asked for. Returns whether more come after it.
template <typename Name>
bool trim_to_page(std::vector<Name>& names, const ChildrenPageRequest& page) {
  std::erase_if(names, [&page](BytesView name) { return name <= page.after; });
  const bool has_more = names.size() > page.max_names;
  if (has_more) {
    std::ranges::nth_element(names, names.begin() + page.max_names);
    names.resize(page.max_names);
  }
  std::ranges::sort(names);
  return has_more;
}

}  // namespace covey::protocol
