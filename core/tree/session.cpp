#include "core/tree/session.hpp"

#include <algorithm>
#include <utility>

namespace covey::tree {
namespace {

// A reply can be four times the size of its request, so this holds a client's whole window.
constexpr std::size_t kMaxKeptBytes = 8 * kWriteWindowBytes;

}  // namespace

void OutcomeCache::add(CachedOutcome entry) {
  bytes_ += entry.body.size();
  entries_.push_back(std::move(entry));
  while (entries_.size() > kWriteWindow || (entries_.size() > 1 && bytes_ > kMaxKeptBytes)) {
    drop_oldest();
  }
}

void OutcomeCache::forget_through(std::uint64_t serial) {
  while (!entries_.empty() && entries_.front().serial <= serial) {
    drop_oldest();
  }
}

WriteOutcome OutcomeCache::of(std::uint64_t serial) const {
  const auto kept = std::ranges::find(entries_, serial, &CachedOutcome::serial);
  return kept == entries_.end() ? WriteOutcome{protocol::Error::data_inconsistency, {}}
                                : WriteOutcome{kept->error, kept->body};
}

void OutcomeCache::drop_oldest() {
  bytes_ -= entries_.front().body.size();
  entries_.pop_front();
}

}  // namespace covey::tree
