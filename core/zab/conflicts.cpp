// What a Node does about a peer whose history is not its own. A member that holds committed writes
// which the other side lacks never gives way by itself.

#include <algorithm>
#include <utility>

#include "core/zab/election.hpp"
#include "core/zab/node.hpp"

namespace covey::zab {
namespace {

std::string origin_of(const Profile& profile) {
  return profile.is_blank() ? text("the backup or import {:016x}", profile.epochs.seed)
                            : text("cluster {:016x}", raw(profile.epochs.cluster));
}

}  // namespace

std::optional<Node::Ignored> Node::objection_to(ServerId peer, const Status& status) const {
  if (is_foreign(status.profile, member_.profile())) {
    return Ignored{status,
                   text("ignoring server {}: its data is from {}, and ours from {}", raw(peer),
                        origin_of(status.profile), origin_of(member_.profile()))};
  }
  if (status.profile.epochs.accepted > storage::kLastEpoch) {
    return Ignored{status, text("ignoring server {}: it is in the impossible epoch {}", raw(peer),
                                raw(status.profile.epochs.accepted))};
  }
  const EpochHistory& epochs = member_.history().epochs();
  const Zxid last_write = epochs.last_write_through(epochs.last());
  // Entries that are not known to be committed count too: the lost members may have known.
  if (const auto [from, at] = status.recovery;
      at != Zxid{} && (stint_ || last_write > from) && !epochs.contains(at)) {
    const auto known = ignored_.find(peer);
    const Zxid own_writes = known != ignored_.end() && known->second.is_refused_recovery
                                ? known->second.own_writes
                                : last_write;
    return Ignored{
        status,
        text("ignoring server {0}: `covey recover` cut its history after zxid {1:#x}, and this "
             "server {2} up to zxid {3:#x}. {4}To keep this server's history, move everything but "
             "myid out of the directories of server {0}. To keep the recovered one, do that here",
             raw(peer), raw(from),
             stint_ ? "is in a serving majority, with other writes" : "keeps writes",
             raw(own_writes),
             epochs.contains(from) ? "" : "That server holds writes which this one lacks, too. "),
        own_writes, /*is_refused_recovery=*/true};
  }
  if (const auto [from, at] = epochs.latest_recovery();
      at != Zxid{} && status.refused_recovery == at) {
    return Ignored{status,
                   text("server {} keeps writes up to zxid {:#x}, and refuses the history that "
                        "`covey recover` cut after zxid {:#x}. Its log says what to do",
                        raw(peer), raw(status.own_writes), raw(from))};
  }
  return std::nullopt;
}

void Node::review(ServerId peer, const Status& status) {
  std::optional<Ignored> objection = objection_to(peer, status);
  if (!objection) {
    peers_[peer] = status;
    ignored_.erase(peer);
    return;
  }
  Ignored& ignored = ignored_[peer];
  if (ignored.reason != objection->reason) {
    member_.logger().error("{}", objection->reason);
  }
  ignored = *std::move(objection);
  peers_.erase(peer);
}

// Our own history has changed since their statuses came.
void Node::review_peers() {
  std::vector<std::pair<ServerId, Status>> statuses(peers_.begin(), peers_.end());
  for (const auto& [peer, ignored] : ignored_) {
    statuses.emplace_back(peer, ignored.status);
  }
  for (const auto& [peer, status] : statuses) {
    review(peer, status);
  }
}

bool Node::accepts(ServerId leader, const Sync& sync) {
  const History& history = member_.history();
  if ((sync.by_snapshot && !sync.keep_is_known) || sync.keep >= history.delivered()) {
    return true;
  }
  const Zxid last_write = history.epochs().last_write_through(history.delivered());
  if (last_write <= sync.keep) {
    member_.logger().error(
        "the leader's history lacks this server's `covey recover`, but none of its writes. This "
        "server will be filled again");
    withdraw();
    return false;
  }
  stand_down(
      kNever,
      text("this server holds committed writes after zxid {:#x}, up to {:#x}, which the leader, "
           "server {}, lacks. Another member was probably started from an old copy of its disk. "
           "KEEP this server's directories: they may be the only copy, and `covey inspect --log` "
           "lists the writes. To give them up, move everything but myid away, and start again. To "
           "keep them instead of the others' later writes, stop the other members, move their "
           "files away, and run `covey recover` here",
           raw(sync.keep), raw(last_write), raw(leader)));
  return false;
}

void Node::stand_down(Instant until, std::string reason) {
  if (until < stands_down_until_) {
    return;
  }
  if (member_.now() >= stands_down_until_ || until == kNever) {
    member_.logger().error("not serving: {}", reason);
  }
  stands_down_until_ = until;
  reason_to_stand_down_ = std::move(reason);
}

std::string_view Node::conflict() const {
  if (member_.now() < stands_down_until_) {
    return reason_to_stand_down_;
  }
  return ignored_.empty() ? std::string_view{} : std::string_view{ignored_.begin()->second.reason};
}

}  // namespace covey::zab
