#include "core/zab/member.hpp"

#include <algorithm>
#include <utility>

#include "core/base/check.hpp"

namespace covey::zab {

Member::Member(Config config, Host& host, const storage::Epochs& epochs, History history,
               Entropy entropy, Logger logger)
    : config_(config),
      host_(host),
      entropy_(std::move(entropy)),
      logger_(std::move(logger)),
      epochs_(epochs),
      history_(std::move(history)),
      is_condemned_(config.starts_condemned),
      durable_(history_.last()) {}

Join Member::join() const {
  // Its uncommitted entries, and so the place where two histories part, are rarely further back.
  constexpr std::size_t kEpochsCompared = 64;
  return {profile(),
          {},
          history_.epochs().newest(kEpochsCompared),
          partial_snapshot_,
          rejected_snapshot_};
}

Receipt Member::promise(Epoch epoch, ServerId leader) {
  check(epoch >= epochs_.accepted, "a promise is never taken back");
  epochs_.accepted = epoch;
  epochs_.promised_to = leader;
  return store(epochs_);
}

Receipt Member::found_cluster(ClusterId cluster) {
  epochs_.cluster = cluster;
  return store(epochs_);
}

void Member::adopt_cluster(const storage::Epochs& leaders) {
  epochs_.cluster = leaders.cluster;
  epochs_.seed = leaders.seed;
  epochs_.start_rebuilding();
  store(epochs_);
}

Receipt Member::enter_epoch() {
  epochs_.current = epochs_.accepted;
  const bool was_rebuilding = std::exchange(epochs_.rebuilding, false);
  const Receipt receipt = store(epochs_);
  if (was_rebuilding) {
    rebuilt_ = receipt;
  }
  return receipt;
}

Receipt Member::end_forcing() {
  epochs_.forced = false;
  return store(epochs_);
}

void Member::start_rebuilding(Roll configured) {
  epochs_.start_rebuilding();
  history_ = History(Zxid{}, std::move(configured));
  std::ranges::fill(unstored_, durable_ = Zxid{});
  transfers_.clear();
  partial_snapshot_ = {};
  rejected_snapshot_ = std::exchange(installed_snapshot_, {});
  is_condemned_ = true;
  store(CondemnHistory{});
}

void Member::discard_condemned() {
  if (std::exchange(is_condemned_, false)) {
    logger_.warning("setting this server's files aside, for the leader to fill it");
    store(DiscardHistory{});
  }
}

Receipt Member::rewrite_files() {
  store(epochs_);
  return store(RestartLog{history_.last()});
}

void Member::append(Entry entry) {
  history_.append(entry);
  transfers_.count_logged(entry.encoded().size());
  store(std::move(entry));
}

void Member::keep_through(Zxid keep) {
  if (keep == history_.last()) {
    ++syncs_.diff;
    return;
  }
  ++syncs_.trunc;
  logger_.info("dropping the uncommitted proposals after zxid {:#x}", raw(keep));
  history_.truncate(keep);
  std::ranges::fill(unstored_, durable_ = keep);  // It joined only once its log was durable.
  store(RestartLog{keep});
}

bool Member::expect_snapshot(const SnapshotProgress& from) {
  const SnapshotProgress had = std::exchange(partial_snapshot_, from);
  if (from.parts > 0 && (from.transfer != had.transfer || from.parts != had.parts)) {
    partial_snapshot_ = {};
    return false;
  }
  return true;
}

std::optional<Receipt> Member::store_snapshot_part(const SnapshotPart& part) {
  const bool first = partial_snapshot_.parts++ == 0;
  std::optional<History> installed = host_.install(part, first);
  if (part.bytes.empty()) {
    partial_snapshot_ = {};
    if (!installed) {
      logger_.error("the leader's snapshot of zxid {:#x} is not a whole state; asking for another",
                    raw(part.zxid));
      rejected_snapshot_ = part.zxid;
      return std::nullopt;
    }
  }
  const Receipt receipt = store(StoreSnapshotPart{part.zxid, first, Bytes{part.bytes}});
  if (installed) {
    ++syncs_.snap;
    logger_.info("installed the leader's snapshot of zxid {:#x}", raw(part.zxid));
    // Until the snapshot is stored, the disk holds the old log, whose end may never have committed.
    std::ranges::fill(unstored_, durable_ = durable_commit());
    history_ = std::move(*installed);
    transfers_.clear();
    installed_snapshot_ = part.zxid;
    rejected_snapshot_ = {};
    store(RestartLog{part.zxid});
  }
  return receipt;
}

void Member::deliver_through(Zxid committed) {
  while (const Entry* entry = history_.deliver_next(committed)) {
    host_.deliver(*entry);
  }
  history_.evict(durable_, config_.history_bytes);
}

Receipt Member::store(Store store) {
  if (unstored_.empty()) {
    disk_waited_since_ = now_;
  }
  unstored_.push_back(history_.last());
  host_.store(std::move(store));
  return Receipt{raw(stored_) + unstored_.size()};
}

void Member::stored(std::size_t count) {
  for (; count > 0; --count) {
    durable_ = unstored_.front();
    unstored_.pop_front();
    stored_ = successor(stored_);
  }
  disk_waited_since_ = now_;
}

Instant Member::stall_deadline() const {
  return unstored_.empty() ? kNever : disk_waited_since_ + config_.disk_stall_limit;
}

}  // namespace covey::zab
