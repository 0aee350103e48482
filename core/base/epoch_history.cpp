#include "core/base/epoch_history.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace covey {
namespace {

constexpr std::size_t kEpochsKept = 10'000;

Epoch epoch_in(const EpochEnd& end) {
  return epoch_of(end.last);
}

}  // namespace

EpochHistory::EpochHistory(std::vector<EpochEnd> ends) : ends_(std::move(ends)) {
  for (const EpochEnd& end : ends_) {
    note_recovery(end.last);
  }
}

std::vector<EpochEnd> EpochHistory::newest(std::size_t count) const {
  return {ends_.end() - static_cast<std::ptrdiff_t>(std::min(count, ends_.size())), ends_.end()};
}

Zxid EpochHistory::common_with(const std::vector<EpochEnd>& theirs) const {
  Zxid before_theirs{};
  for (const EpochEnd& their : std::views::reverse(theirs)) {
    const auto our = std::ranges::lower_bound(ends_, epoch_in(their), {}, epoch_in);
    if (our != ends_.end() && epoch_in(*our) == epoch_in(their) &&
        (our->start_time == their.start_time || our->start_time == 0 || their.start_time == 0)) {
      return std::min(our->last, their.last);
    }
    if (epoch_in(their) < epoch_in(ends_.front())) {
      return their.last;
    }
    before_theirs = our == ends_.begin() ? Zxid{} : std::prev(our)->last;
  }
  return before_theirs;
}

Zxid EpochHistory::last_write_through(Zxid zxid) const {
  if (!is_recovery(zxid)) {
    return zxid;
  }
  const auto found = std::ranges::find_if(
      ends_.rbegin(), ends_.rend(),
      [zxid](const EpochEnd& end) { return end.last < zxid && !is_recovery(end.last); });
  return found == ends_.rend() ? zxid : found->last;
}

void EpochHistory::truncate(Zxid last) {
  while (ends_.size() > 1 && epoch_in(ends_.back()) > epoch_of(last)) {
    ends_.pop_back();
  }
  ends_.back().last = last;
}

void EpochHistory::begin_epoch(const EpochEnd& end) {
  if (ends_.size() == kEpochsKept) {
    ends_.erase(ends_.begin());
  }
  ends_.push_back(end);
  note_recovery(end.last);
}

void EpochHistory::note_recovery(Zxid zxid) {
  if (is_recovery(zxid)) {
    latest_recovery_ = {last_write_through(zxid), zxid};
  }
}

}  // namespace covey
