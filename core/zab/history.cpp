#include "core/zab/history.hpp"

#include <algorithm>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/codec.hpp"

namespace covey::zab {

using storage::LogEntry;

const LogEntry* History::entry_after(Zxid zxid) const {
  const auto found = std::ranges::lower_bound(recent_, zxid, {}, &LogEntry::previous);
  return found != recent_.end() && found->previous() == zxid ? &*found : nullptr;
}

const LogEntry* History::entry_continuing(Zxid zxid) const {
  const auto found = std::ranges::upper_bound(recent_, zxid, {}, &LogEntry::last);
  return found != recent_.end() && found->previous() <= zxid ? &*found : nullptr;
}

void History::append(LogEntry entry) {
  check(entry.previous() == last(), "a history has no gaps");
  // The replica begins each payload with the leader's time.
  epochs_.extend(entry.last(), decode<std::uint64_t>(entry.payload()).value_or(0));
  recorded_commit_ = std::max(recorded_commit_, entry.committed());
  if (!entry.new_voters().empty()) {
    joint_config_.push_back({entry.last(), entry.new_voters()});
  }
  recent_bytes_ += entry.encoded().size();
  recent_.push_back(std::move(entry));
}

void History::truncate(Zxid last) {
  check(last >= committed_, "nothing that was committed is truncated");
  check(entry_after(last) != nullptr, "a log is truncated between two of its entries");
  for (; !recent_.empty() && recent_.back().last() > last; recent_.pop_back()) {
    recent_bytes_ -= recent_.back().encoded().size();
  }
  epochs_.truncate(last);
  recorded_commit_ = recent_.empty() ? base_ : std::max(base_, recent_.back().committed());
  std::erase_if(joint_config_, [last](const VoterConfig& config) { return config.zxid > last; });
}

void History::commit_through(Zxid zxid) {
  while (committed_ < zxid) {
    const LogEntry* entry = entry_after(committed_);
    if (entry == nullptr || entry->last() > zxid) {
      return;
    }
    committed_ = entry->last();
    undelivered_bytes_ += entry->encoded().size();
    if (!entry->new_voters().empty()) {
      joint_config_.erase(joint_config_.begin());
    }
  }
}

const LogEntry* History::next_to_deliver() const {
  return delivered_ < committed_ ? entry_after(delivered_) : nullptr;
}

void History::mark_delivered(const LogEntry& entry) {
  delivered_ = entry.last();
  undelivered_bytes_ -= entry.encoded().size();
}

void History::evict(Zxid durable, std::size_t kept_bytes) {
  const Zxid limit = std::min(durable, delivered_);
  for (; recent_bytes_ > kept_bytes && recent_.front().last() <= limit; recent_.pop_front()) {
    recent_bytes_ -= recent_.front().encoded().size();
  }
}

}  // namespace covey::zab
