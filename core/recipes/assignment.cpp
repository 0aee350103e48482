#include "core/recipes/assignment.hpp"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/base/parse.hpp"
#include "core/base/text.hpp"

namespace covey::recipes {

std::string write_share(const Share& share) {
  std::string ranges;
  for (std::size_t first = 0, last = 0; first < share.size(); first = ++last) {
    while (last + 1 < share.size() && share[last + 1] == share[last] + 1) {
      ++last;
    }
    ranges += text("{}{}", first == 0 ? "" : ",", share[first]);
    if (last > first) {
      ranges += text("-{}", share[last]);
    }
  }
  return ranges;
}

Share read_share(std::string_view ranges, std::int32_t count) {
  Share share;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_number<std::int32_t>(ends.front());
    const auto last = parse_number<std::int32_t>(ends.back());
    if (first && last && *last < count && (share.empty() || *first > share.back())) {
      for (std::int32_t partition = *first; partition <= *last; ++partition) {
        share.push_back(partition);
      }
    }
  }
  return share;
}

// Every member keeps as much of its share as its quota allows. The larger quotas go to the members
// that have the most, because only those can keep one more partition with them.
std::vector<Share> rebalance(std::vector<Share> shares, std::int32_t count) {
  const auto total = static_cast<std::size_t>(count);
  std::vector<bool> assigned(total);
  const auto flag_of = [&assigned](std::int32_t partition) {
    return assigned[static_cast<std::size_t>(partition)];
  };
  // Shares overlap if the last rebalancing was written only in part.
  for (Share& share : shares) {
    std::erase_if(share, flag_of);
    for (const std::int32_t partition : share) {
      flag_of(partition) = true;
    }
  }

  std::vector<std::size_t> largest_first(shares.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::sort(largest_first, {}, [&shares](std::size_t member) {
    return std::pair(-std::ssize(shares[member]), member);
  });
  std::vector<std::size_t> quotas(shares.size(), total / shares.size());
  for (std::size_t rank = 0; rank < total % shares.size(); ++rank) {
    ++quotas[largest_first[rank]];
  }

  for (std::size_t member = 0; member < shares.size(); ++member) {
    for (Share& share = shares[member]; share.size() > quotas[member]; share.pop_back()) {
      flag_of(share.back()) = false;
    }
  }
  std::int32_t next = 0;
  for (std::size_t member = 0; member < shares.size(); ++member) {
    Share& share = shares[member];
    for (; share.size() < quotas[member]; ++next) {
      if (!flag_of(next)) {
        share.push_back(next);
      }
    }
    std::ranges::sort(share);
  }
  return shares;
}

}  // namespace covey::recipes
