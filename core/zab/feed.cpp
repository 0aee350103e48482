#include "core/zab/feed.hpp"

#include "core/base/check.hpp"

namespace covey::zab {
namespace {

// These bound the link's buffers and the follower's queue for its disk.
constexpr std::size_t kMaxUnacknowledgedBytes = 8 * kMiB;
constexpr std::uint64_t kMaxUnacknowledgedParts = 16;

}  // namespace

Feed::Feed(Member& member, ServerId follower, Zxid its_last)
    : member_(member), follower_(follower) {
  const History& history = member.history();
  if (its_last < history.base()) {
    snapshot_.emplace();
  } else {
    log_.after = history.floor(its_last);
  }
  send(Sync{snapshot_.has_value(), log_.after, history.last()});
}

void Feed::pump(const Ack& acknowledged) {
  while (!unacknowledged_.empty() && unacknowledged_.front().first <= acknowledged.durable) {
    unacknowledged_bytes_ -= unacknowledged_.front().second;
    unacknowledged_.pop_front();
  }
  if (snapshot_) {
    if (!reading_ && parts_sent_ - acknowledged.snapshot_parts < kMaxUnacknowledgedParts) {
      member_.host().read_snapshot(begin_read(), *snapshot_);
    }
    return;
  }
  const History& history = member_.history();
  while (!reading_ && sent() < history.last() && unacknowledged_bytes_ < kMaxUnacknowledgedBytes) {
    if (sent() < history.evicted()) {
      member_.host().read_log(begin_read(), log_, history.evicted());
    } else {
      const Entry* entry = history.entry_after(sent());
      check(entry != nullptr, "every log divides an epoch into the same entries");
      send_entry(*entry);
    }
  }
}

bool Feed::resume(const storage::LogExtract& extract) {
  reading_.reset();
  for (const Entry& entry : extract.entries) {
    send_entry(entry);
  }
  log_ = extract.next;
  return !extract.entries.empty();
}

bool Feed::resume(const std::optional<storage::SnapshotPart>& part) {
  reading_.reset();
  if (!part) {
    return false;
  }
  send(SnapshotPart{part->next.zxid, part->bytes});
  ++parts_sent_;
  snapshot_ = part->next;
  if (part->bytes.empty()) {
    snapshot_.reset();
    log_ = {part->next.zxid};
  }
  return true;
}

void Feed::send(decltype(ToFollower::message) message) const {
  member_.host().send(follower_, ToFollower{member_.profile().epochs.accepted, message});
}

void Feed::send_entry(const Entry& entry) {
  check(entry.previous() == sent(), "a follower is sent no gaps");
  send(Proposal{entry.encoded()});
  log_ = {entry.last()};
  unacknowledged_.emplace_back(entry.last(), entry.encoded().size());
  unacknowledged_bytes_ += entry.encoded().size();
}

ReadId Feed::begin_read() {
  return reading_.emplace(ReadId{member_.random()});
}

}  // namespace covey::zab
