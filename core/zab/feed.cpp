#include "core/zab/feed.hpp"

#include "core/base/check.hpp"

namespace covey::zab {
namespace {

// These bound the link's buffers and the follower's queue for its disk.
constexpr std::size_t kMaxUnacknowledgedBytes = 8 * kMiB;
constexpr std::uint64_t kMaxUnacknowledgedParts = 16;

}  // namespace

Feed::Feed(Member& member, ServerId follower, const Join& join)
    : member_(member),
      follower_(follower),
      is_sending_snapshot_(join.profile.last < member.history().base()) {
  const History& history = member.history();
  const Zxid common = history.epochs().common_with(
      join.newest_epochs.empty() ? std::vector{EpochEnd{join.profile.last}} : join.newest_epochs);
  Sync sync{is_sending_snapshot_, common, history.last(), {}, /*keep_is_known=*/true};
  if (is_sending_snapshot_) {
    if (join.rejected_snapshot != Zxid{}) {
      member.host().snapshot_rejected(join.rejected_snapshot);
    }
    const Transfer& transfer = member.transfers().begin(
        follower, join.partial_snapshot, member.random() | 1U, history.base(), member.now());
    sync.snapshot = {transfer.id, transfer.parts_sent};
    if (transfer.parts_sent > 0) {
      member.logger().info("resuming the snapshot for server {}", raw(follower));
    }
  } else {
    log_.after = common;
  }
  send(sync);
}

bool Feed::pump(const Ack& acknowledged) {
  while (!unacknowledged_.empty() && unacknowledged_.front().first <= acknowledged.durable) {
    unacknowledged_bytes_ -= unacknowledged_.front().second;
    unacknowledged_.pop_front();
  }
  Transfer* transfer = member_.transfers().renew(follower_, member_.now());
  if (is_sending_snapshot_) {
    if (transfer != nullptr && !reading_ &&
        parts_sent_ - acknowledged.snapshot_parts < kMaxUnacknowledgedParts) {
      member_.host().read_snapshot(begin_read(), transfer->cursors.back());
    }
    return transfer != nullptr;
  }
  const History& history = member_.history();
  if (transfer != nullptr && acknowledged.durable >= transfer->pinned) {
    transfer->pinned = acknowledged.durable;
    transfer->cursors.clear();
    if (acknowledged.synced && acknowledged.durable >= history.evicted()) {
      member_.transfers().end(follower_);
    }
  }
  while (!reading_ && sent() < history.last() && unacknowledged_bytes_ < kMaxUnacknowledgedBytes) {
    if (sent() < history.evicted()) {
      member_.host().read_log(begin_read(), log_, history.evicted());
    } else if (const Entry* entry = history.entry_after(sent())) {
      send_entry(*entry);
    } else {
      return false;  // The follower's log ends inside one of our entries.
    }
  }
  return true;
}

bool Feed::resume(const storage::LogExtract& extract) {
  reading_.reset();
  if (extract.entries.empty() || extract.entries.front().previous() != sent()) {
    return false;
  }
  for (const Entry& entry : extract.entries) {
    send_entry(entry);
  }
  log_ = extract.next;
  return true;
}

bool Feed::resume(const std::optional<storage::SnapshotPart>& part) {
  reading_.reset();
  Transfer* transfer = member_.transfers().renew(follower_, member_.now());
  if (!part || transfer == nullptr) {
    member_.transfers().end(follower_);
    return false;
  }
  send(SnapshotPart{part->next.zxid, part->bytes});
  ++parts_sent_;
  ++transfer->parts_sent;
  transfer->pinned = part->next.zxid;
  transfer->cursors.push_back(part->next);
  if (transfer->cursors.size() > kMaxUnacknowledgedParts + 1) {
    transfer->cursors.pop_front();
  }
  if (part->bytes.empty()) {
    is_sending_snapshot_ = false;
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
