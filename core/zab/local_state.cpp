#include "core/zab/local_state.hpp"

#include <algorithm>
#include <utility>

#include "core/base/check.hpp"

namespace covey::zab {

LocalState::LocalState(PeerOptions options, EffectSink& effects, const storage::Epochs& epochs,
                       History history, Entropy entropy, Logger logger)
    : options_(options),
      effects_(effects),
      entropy_(std::move(entropy)),
      logger_(std::move(logger)),
      epochs_(epochs),
      history_(std::move(history)),
      is_invalidated_(options.starts_invalidated),
      durable_(history_.last()) {}

AckEpoch LocalState::make_ack_epoch() const {
  // Histories diverge among uncommitted entries, which are rarely more than this many epochs back.
  constexpr std::size_t kEpochsCompared = 64;
  return {state(),
          {},
          history_.epochs().newest(kEpochsCompared),
          partial_snapshot_,
          rejected_snapshot_};
}

StoreSequence LocalState::accept_epoch(Epoch epoch, ServerId leader) {
  check(epoch >= epochs_.accepted, "the accepted epoch never decreases");
  epochs_.accepted = epoch;
  epochs_.accepted_leader = leader;
  return store(epochs_);
}

StoreSequence LocalState::set_cluster_id(ClusterId cluster) {
  epochs_.cluster = cluster;
  return store(epochs_);
}

void LocalState::adopt_cluster(const storage::Epochs& leader_epochs) {
  epochs_.cluster = leader_epochs.cluster;
  epochs_.seed = leader_epochs.seed;
  epochs_.start_rebuilding();
  store(epochs_);
}

StoreSequence LocalState::set_current_epoch() {
  epochs_.current = epochs_.accepted;
  const bool was_rebuilding = std::exchange(epochs_.rebuilding, false);
  const StoreSequence sequence = store(epochs_);
  if (was_rebuilding) {
    rebuilt_ = sequence;
  }
  return sequence;
}

StoreSequence LocalState::clear_forced() {
  epochs_.forced = false;
  return store(epochs_);
}

void LocalState::start_rebuilding(VoterConfig configured) {
  epochs_.start_rebuilding();
  history_ = History(Zxid{}, std::move(configured));
  std::ranges::fill(pending_stores_, durable_ = Zxid{});
  snapshot_transfers_.clear();
  partial_snapshot_ = {};
  rejected_snapshot_ = std::exchange(installed_snapshot_, {});
  is_invalidated_ = true;
  store(InvalidateHistory{});
}

void LocalState::discard_invalidated_files() {
  if (std::exchange(is_invalidated_, false)) {
    logger_.warning("setting this server's files aside, so that the leader can rebuild it");
    store(DiscardHistory{});
  }
}

StoreSequence LocalState::rewrite_files() {
  store(epochs_);
  return store(RestartLog{history_.last()});
}

void LocalState::append(LogEntry entry) {
  history_.append(entry);
  snapshot_transfers_.count_logged(entry.encoded().size());
  store(std::move(entry));
}

void LocalState::truncate_for_sync(Zxid common_zxid) {
  if (common_zxid == history_.last()) {
    ++sync_counts_.diff;
    return;
  }
  ++sync_counts_.trunc;
  logger_.info("dropping the uncommitted proposals after zxid {:#x}", raw(common_zxid));
  history_.truncate(common_zxid);
  // The log was durable before AckEpoch was sent.
  std::ranges::fill(pending_stores_, durable_ = common_zxid);
  store(RestartLog{common_zxid});
}

bool LocalState::expect_snapshot(const SnapshotProgress& from) {
  const SnapshotProgress had = std::exchange(partial_snapshot_, from);
  if (from.parts > 0 && (from.transfer != had.transfer || from.parts != had.parts)) {
    partial_snapshot_ = {};
    return false;
  }
  return true;
}

std::optional<StoreSequence> LocalState::store_snapshot_part(const SnapshotPart& part) {
  const bool first = partial_snapshot_.parts++ == 0;
  std::optional<History> installed = effects_.install_snapshot_part(part, first);
  if (part.bytes.empty()) {
    partial_snapshot_ = {};
    if (!installed) {
      logger_.error("the leader's snapshot of zxid {:#x} is not a valid state; asking for another",
                    raw(part.zxid));
      rejected_snapshot_ = part.zxid;
      return std::nullopt;
    }
  }
  const StoreSequence sequence = store(StoreSnapshotPart{part.zxid, first, Bytes{part.bytes}});
  if (installed) {
    ++sync_counts_.snap;
    logger_.info("installed the leader's snapshot of zxid {:#x}", raw(part.zxid));
    // Until the snapshot is stored, the disk holds the old log, whose last entries may never have
    // committed.
    std::ranges::fill(pending_stores_, durable_ = durable_commit());
    history_ = std::move(*installed);
    snapshot_transfers_.clear();
    installed_snapshot_ = part.zxid;
    rejected_snapshot_ = {};
    store(RestartLog{part.zxid});
  }
  return sequence;
}

void LocalState::deliver() {
  for (const LogEntry* entry = history_.next_to_deliver();
       entry != nullptr && effects_.deliver(*entry); entry = history_.next_to_deliver()) {
    history_.mark_delivered(*entry);
  }
  for (; !read_indexes_.empty() && read_indexes_.front().read_index <= history_.delivered();
       read_indexes_.pop_front()) {
    effects_.read_index_reached(read_indexes_.front().number);
  }
  history_.evict(durable_, options_.history_bytes);
}

StoreSequence LocalState::store(StoreRequest store) {
  if (pending_stores_.empty()) {
    disk_waited_since_ = now_;
  }
  pending_stores_.push_back(history_.last());
  effects_.store(std::move(store));
  return StoreSequence{raw(stored_) + pending_stores_.size()};
}

void LocalState::stored(std::size_t count) {
  for (; count > 0; --count) {
    durable_ = pending_stores_.front();
    pending_stores_.pop_front();
    stored_ = successor(stored_);
  }
  disk_waited_since_ = now_;
}

Instant LocalState::stall_deadline() const {
  return pending_stores_.empty() ? kNever : disk_waited_since_ + options_.disk_stall_limit;
}

}  // namespace covey::zab
