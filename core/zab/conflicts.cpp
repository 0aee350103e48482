// How a QuorumPeer treats a peer whose history conflicts with its own. A server that holds
// committed writes which the other side lacks never discards them by itself.

#include <utility>

#include "core/zab/election.hpp"
#include "core/zab/quorum_peer.hpp"

namespace covey::zab {
namespace {

std::string origin_of(const DurableState& state) {
  return state.is_uninitialized() ? text("the backup or import {:016x}", state.epochs.seed)
                                  : text("cluster {:016x}", raw(state.epochs.cluster));
}

}  // namespace

std::optional<QuorumPeer::IgnoredPeer> QuorumPeer::reason_to_ignore(
    ServerId peer, const PeerStatus& status) const {
  if (is_foreign(status.state, local_.state())) {
    return IgnoredPeer{status, text("ignoring server {}: its data is from {}, and ours from {}",
                                    raw(peer), origin_of(status.state), origin_of(local_.state()))};
  }
  if (status.state.epochs.accepted > storage::kLastEpoch) {
    return IgnoredPeer{status, text("ignoring server {}: it is in the impossible epoch {}",
                                    raw(peer), raw(status.state.epochs.accepted))};
  }
  const EpochHistory& epochs = local_.history().epochs();
  const Zxid last_write = epochs.last_write_through(epochs.last());
  // Entries that are not known to be committed count as writes here, because the servers that were
  // lost may have committed them.
  if (const auto [from, at] = status.recovery;
      at != Zxid{} && (serving_period_ || last_write > from) && !epochs.contains(at)) {
    const auto known = ignored_.find(peer);
    const Zxid last_own_write = known != ignored_.end() && known->second.is_refused_recovery
                                    ? known->second.last_own_write
                                    : last_write;
    return IgnoredPeer{
        status,
        text("ignoring server {0}: `covey recover` cut its history after zxid {1:#x}, and this "
             "server {2} up to zxid {3:#x}. {4}To keep this server's history, move everything but "
             "myid out of the directories of server {0}. To keep the recovered history, do that on "
             "this server",
             raw(peer), raw(from),
             serving_period_ ? "is in a serving majority, with other writes" : "keeps writes",
             raw(last_own_write),
             epochs.contains(from) ? "" : "That server holds writes which this one lacks, too. "),
        last_own_write, /*is_refused_recovery=*/true};
  }
  if (const auto [from, at] = epochs.latest_recovery();
      at != Zxid{} && status.refused_recovery == at) {
    return IgnoredPeer{
        status, text("server {} keeps writes up to zxid {:#x}, and refuses the history that "
                     "`covey recover` cut after zxid {:#x}. That server's log says what to do",
                     raw(peer), raw(status.last_own_write), raw(from))};
  }
  return std::nullopt;
}

void QuorumPeer::record_status(ServerId peer, const PeerStatus& status) {
  std::optional<IgnoredPeer> conflict = reason_to_ignore(peer, status);
  if (!conflict) {
    peers_[peer] = status;
    ignored_.erase(peer);
    return;
  }
  IgnoredPeer& ignored = ignored_[peer];
  if (ignored.reason != conflict->reason) {
    local_.logger().error("{}", conflict->reason);
  }
  ignored = *std::move(conflict);
  peers_.erase(peer);
}

// Our own history may have changed since the statuses arrived, so each is judged again.
void QuorumPeer::recheck_statuses() {
  std::vector<std::pair<ServerId, PeerStatus>> statuses(peers_.begin(), peers_.end());
  for (const auto& [peer, ignored] : ignored_) {
    statuses.emplace_back(peer, ignored.status);
  }
  for (const auto& [peer, status] : statuses) {
    record_status(peer, status);
  }
}

// Returns false, and withdraws, if the leader's StartSync would truncate committed transactions.
bool QuorumPeer::check_sync(ServerId leader, const StartSync& sync) {
  const History& history = local_.history();
  if ((sync.by_snapshot && !sync.has_common_zxid) || sync.common_zxid >= history.committed()) {
    return true;
  }
  const Zxid last_write = history.epochs().last_write_through(history.committed());
  if (last_write <= sync.common_zxid) {
    local_.logger().error(
        "the leader's history lacks the `covey recover` that was run on this server, but has all "
        "of this server's writes. The leader will rebuild this server");
    request_rebuild();
    return false;
  }
  withdraw_until(
      kNever,
      text("this server holds committed writes after zxid {:#x}, up to {:#x}, which the leader, "
           "server {}, lacks. Another member was probably started from an old copy of its disk. "
           "KEEP this server's directories: they may be the only copy, and `covey inspect --log` "
           "lists the writes. To give them up, move everything but myid away, and start again. To "
           "keep them instead of the others' later writes, stop the other members, move their "
           "files away, and run `covey recover` here",
           raw(sync.common_zxid), raw(last_write), raw(leader)));
  return false;
}

void QuorumPeer::withdraw_until(Instant until, std::string reason) {
  if (until < withdrawn_until_) {
    return;
  }
  if (local_.now() >= withdrawn_until_ || until == kNever) {
    local_.logger().error("not serving: {}", reason);
  }
  withdrawn_until_ = until;
  withdrawal_reason_ = std::move(reason);
}

std::string_view QuorumPeer::history_conflict() const {
  if (local_.now() < withdrawn_until_) {
    return withdrawal_reason_;
  }
  return ignored_.empty() ? std::string_view{} : std::string_view{ignored_.begin()->second.reason};
}

}  // namespace covey::zab
