#include "core/server/history/branch_index.hpp"

#include <algorithm>

#include "core/server/slice.hpp"

namespace covey::server {
namespace {

constexpr std::size_t kChangesKept = 64;
constexpr std::size_t kBranchBytes = 128 + (kChangesKept * sizeof(Zxid));
constexpr std::size_t kMaxBytes = 16 * kMiB;
constexpr Milliseconds kBranchLifetime{10'000};

}  // namespace

Zxid BranchIndex::skip_unchanged(BytesView branch, Zxid after) {
  context_.charge(cost::kLookup + cost::of_bytes(branch.size()));
  const Zxid applied = context_.state->applied();
  const auto found = by_path_.find(branch);
  if (found == by_path_.end()) {
    if (bytes_ < kMaxBytes) {
      bytes_ += kBranchBytes + branch.size();
      branches_.push_back({Bytes{branch}, applied, boost::circular_buffer<Zxid>(kChangesKept),
                           context_.now + kBranchLifetime});
      by_path_.emplace(branches_.back().path, std::prev(branches_.end()));
    }
    return after;
  }
  renew(found->second);
  const auto& [path, since, changes, expiry] = *found->second;
  if (after < since) {
    return after;
  }
  const auto next = std::ranges::lower_bound(changes, after);
  return next != changes.end() ? *next : applied;
}

void BranchIndex::add_change(BytesView branch, Zxid previous) {
  context_.charge(cost::kVisit + cost::of_bytes(branch.size()));
  const auto found = by_path_.find(branch);
  if (found == by_path_.end()) {
    return;
  }
  auto& [path, since, changes, expiry] = *found->second;
  if (changes.empty() || changes.back() != previous) {
    since = changes.full() ? successor(changes.front()) : since;
    changes.push_back(previous);
  }
}

void BranchIndex::renew(std::list<Branch>::iterator branch) {
  branch->expiry = context_.now + kBranchLifetime;
  branches_.splice(branches_.end(), branches_, branch);
}

void BranchIndex::clear() {
  context_.charge(cost::of(branches_.size(), cost::kLookup));
  by_path_ = {};
  branches_.clear();
  bytes_ = 0;
}

void BranchIndex::end_turn() {
  for (Slice slice(context_, Task::connections);
       !empty() && branches_.front().expiry <= context_.now && slice.has_time();) {
    context_.charge(cost::kLookup);
    if (const BytesView path = branches_.front().path; watches_.is_branch_watched(path)) {
      renew(branches_.begin());
    } else {
      bytes_ -= kBranchBytes + path.size();
      by_path_.erase(path);
      branches_.pop_front();
    }
  }
  context_.wake_by(empty() ? kNever : branches_.front().expiry);
}

}  // namespace covey::server
