#include "core/server/replication/digest_checker.hpp"

#include <algorithm>
#include <utility>

namespace covey::server {
namespace {

constexpr std::uint64_t kTransactionsPerCheckpoint = 256;
// The kept checkpoints cover over a second at full speed, so a follower that keeps up has a match.
constexpr std::size_t kCheckpointsKept = 4096;
constexpr std::size_t kEpochsCompared = 4;

// If two leaders used the same epoch, equal zxids are different transactions, and neither digest is
// wrong.
bool have_used_an_epoch_twice(const EpochHistory& ours, const std::vector<EpochEnd>& theirs) {
  return std::ranges::any_of(theirs, [&ours](const EpochEnd& their) {
    const Zxid first = make_zxid(epoch_of(their.last), 0);
    const auto our = std::ranges::lower_bound(ours.ends(), first, {}, &EpochEnd::last);
    return our != ours.ends().end() && epoch_of(our->last) == epoch_of(first) &&
           our->start_time != 0 && their.start_time != 0 && our->start_time != their.start_time;
  });
}

}  // namespace

void DigestChecker::applied(Zxid previous) {
  if (raw(previous) / kTransactionsPerCheckpoint !=
      raw(context_.state->applied()) / kTransactionsPerCheckpoint) {
    take_checkpoint();
  }
}

Checkpoints DigestChecker::take_checkpoints() {
  take_checkpoint();
  return {local_.state().epochs.cluster,
          std::exchange(unsent_, {}),
          {},
          {},
          local_.history().epochs().newest(kEpochsCompared)};
}

void DigestChecker::take_checkpoint() {
  const Checkpoint present{context_.state->applied(), context_.state->digest()};
  unsent_.push_back(present);
  record(context_.options.id, present);
  for (const auto& [id, kept] : checkpoints_) {
    compare(id, present.zxid);
  }
}

void DigestChecker::receive(ServerId peer, const Checkpoints& theirs) {
  if (theirs.cluster == ClusterId{} || theirs.cluster != local_.state().epochs.cluster ||
      have_used_an_epoch_twice(local_.history().epochs(), theirs.newest_epochs)) {
    return;
  }
  for (const Checkpoint& checkpoint : theirs.list) {
    record(peer, checkpoint);
    compare(peer, checkpoint.zxid);
  }
}

void DigestChecker::restart() {
  checkpoints_.clear();
  unsent_.clear();
  mismatched_peers_.clear();
  outvoted_ = false;
  disputed_.reset();
}

// A replica's zxid goes back when it is rebuilt. Its new checkpoints then replace the old ones.
void DigestChecker::record(ServerId id, const Checkpoint& checkpoint) {
  std::deque<Checkpoint>& kept = checkpoints_[id];
  while (!kept.empty() && kept.back().zxid >= checkpoint.zxid) {
    kept.pop_back();
  }
  kept.push_back(checkpoint);
  if (kept.size() > kCheckpointsKept) {
    kept.pop_front();
  }
}

std::optional<std::uint64_t> DigestChecker::digest_of(ServerId id, Zxid zxid) const {
  const auto kept = checkpoints_.find(id);
  if (kept == checkpoints_.end()) {
    return std::nullopt;
  }
  const auto found = std::ranges::lower_bound(kept->second, zxid, {}, &Checkpoint::zxid);
  return found != kept->second.end() && found->zxid == zxid ? std::optional(found->digest)
                                                            : std::nullopt;
}

void DigestChecker::compare(ServerId peer, Zxid zxid) {
  const auto ours = digest_of(context_.options.id, zxid);
  const auto theirs = digest_of(peer, zxid);
  if (!ours || !theirs) {
    return;
  }
  const auto has_quorum = [&](std::uint64_t digest) {
    return local_.joint_config().reached_by_quorum(
        [&](ServerId voter) { return digest_of(voter, zxid) == digest; });
  };
  if (!has_quorum(*ours)) {
    disputed_ = ours != theirs && !disputed_ ? zxid : disputed_;
  } else if (disputed_ <= zxid) {
    disputed_.reset();
  }
  if (ours == theirs) {
    mismatched_peers_.erase(peer);
    return;
  }
  if (mismatched_peers_.insert(peer).second) {
    ++context_.metrics.digest_mismatches;
    context_.logger().error("server {} and this one hold different data at zxid {:#x}", raw(peer),
                            raw(zxid));
  }
  outvoted_ = outvoted_ || has_quorum(*theirs);
}

}  // namespace covey::server
