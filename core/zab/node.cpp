#include "core/zab/node.hpp"

#include <utility>

#include "core/base/check.hpp"
#include "core/zab/election.hpp"

namespace covey::zab {
namespace {

// An election takes milliseconds, so by now something is missing.
constexpr Milliseconds kExplainAfter{1000};

}  // namespace

void Node::link_up(ServerId peer) {
  links_.insert(peer);
  if (announced_) {
    member_.host().send(peer, *announced_);
  }
}

void Node::link_down(ServerId peer) {
  links_.erase(peer);
  peers_.erase(peer);
  ignored_.erase(peer);
  if (auto* leading = std::get_if<Leading>(&role_)) {
    leading->forget(peer);
  } else if (auto* following = std::get_if<Following>(&role_);
             following != nullptr && following->leader() == peer) {
    give_up_role("the link to the leader is down");
  }
}

BytesView Node::receive(ServerId peer, const Message& message) {
  if (const auto* status = std::get_if<Status>(&message)) {
    hear(peer, *status);
  } else if (const auto* to_leader = std::get_if<ToLeader>(&message)) {
    auto* leading = std::get_if<Leading>(&role_);
    if (leading != nullptr && to_leader->epoch == leading->epoch() && !ignored_.contains(peer)) {
      return leading->receive(peer, *to_leader);
    }
  } else if (auto* following = std::get_if<Following>(&role_)) {
    const auto& to_follower = std::get<ToFollower>(message);
    if (peer != following->leader() || to_follower.epoch != following->epoch()) {
      return {};
    }
    if (const auto* sync = std::get_if<Sync>(&to_follower.message);
        sync != nullptr && !accepts(peer, *sync)) {
      hang_up(peer);
    } else if (!following->receive(to_follower)) {
      member_.logger().error("cannot use a message from the leader, server {}", raw(peer));
      hang_up(peer);
    }
  }
  return {};
}

void Node::hear(ServerId peer, const Status& status) {
  review(peer, status);
  const auto* following = std::get_if<Following>(&role_);
  if (following != nullptr && following->leader() == peer) {
    const bool leads =
        status.activity == Activity::campaigning || status.activity == Activity::leading;
    if (!leads || !peers_.contains(peer) || status.profile.epochs.accepted != following->epoch()) {
      give_up_role("the leader has resigned");
    }
  }
}

template <typename Answer>
void Node::resume_feed(ReadId id, const Answer& answer) {
  auto* leading = std::get_if<Leading>(&role_);
  const auto reader = leading != nullptr ? leading->reader_of(id) : std::nullopt;
  if (reader && !reader->second->resume(answer)) {
    turn_away(reader->first);
  }
}

void Node::turn_away(ServerId follower) {
  member_.logger().info("the kept log does not continue that of server {}", raw(follower));
  hang_up(follower);
}

void Node::log_read(ReadId id, const storage::LogExtract& extract) {
  resume_feed(id, extract);
}

void Node::snapshot_read(ReadId id, const std::optional<storage::SnapshotPart>& part) {
  resume_feed(id, part);
}

// The only way to part from a leader or follower that is still in its role: whatever is on its way
// goes down with the link, and so cannot be mistaken for part of the next attempt.
void Node::hang_up(ServerId peer) {
  link_down(peer);
  member_.host().hang_up(peer);
}

void Node::forward(BytesView requests) {
  if (stint_) {
    std::get<Following>(role_).send(Forward{requests});
  }
}

void Node::confirm(std::uint64_t number) {
  if (!stint_) {
    return;
  }
  if (auto* leading = std::get_if<Leading>(&role_)) {
    leading->confirm(member_.config().id, number);
  } else {
    std::get<Following>(role_).send(Confirm{number});
  }
}

void Node::propose(BytesView payload, std::uint32_t count, std::vector<ServerId> new_voters) {
  std::get<Leading>(role_).propose(payload, count, std::move(new_voters));
}

bool Node::can_form_quorum(std::vector<ServerId> voters) const {
  return std::get<Leading>(role_).can_form_quorum(std::move(voters));
}

void Node::hand_over(ServerId heir, Instant deadline) {
  if (heir != member_.config().id) {
    handover_ = {heir, deadline};
  }
}

void Node::rebuild(Roll configured) {
  check(needs_rebuild_ && std::holds_alternative<Looking>(role_), "only an idle member is emptied");
  member_.start_rebuilding(std::move(configured));
  needs_rebuild_ = false;
}

void Node::keep_or_give_up_role() {
  const std::string_view ailment = is_withdrawn() ? "its data is in doubt" : "its disk has stalled";
  if (const auto* leading = std::get_if<Leading>(&role_)) {
    if (const auto reason = is_stalled() ? ailment : leading->reason_to_resign(peers_)) {
      give_up_role(*reason);
    }
  } else if (const auto* following = std::get_if<Following>(&role_);
             following != nullptr && is_stalled()) {
    member_.logger().error("this server cannot follow: {}", ailment);
    hang_up(following->leader());
  }
}

void Node::advance() {
  if (member_.now() >= handover_.deadline) {
    handover_ = {};
  }
  member_.transfers().expire(member_.now());
  keep_or_give_up_role();
  if (auto* looking = std::get_if<Looking>(&role_); looking != nullptr && !is_stalled()) {
    take_role(*looking);
  }
  if (auto* leading = std::get_if<Leading>(&role_)) {
    for (const ServerId unfed : leading->advance()) {
      turn_away(unfed);
    }
    // The heir hears of the resignation behind the last proposal, so no history is later than its.
    if (leading->has_sent_all_to(handover_.heir)) {
      give_up_role(text("it hands over to server {}", raw(handover_.heir)));
    }
  } else if (auto* following = std::get_if<Following>(&role_)) {
    following->advance();
  }
  update_stint();
  announce();
}

Instant Node::next_deadline() const {
  const auto if_ahead = [this](Instant deadline) {
    return deadline > member_.now() ? deadline : kNever;
  };
  return std::min({if_ahead(member_.stall_deadline()),
                   if_ahead(member_.config().no_founding_before), if_ahead(stands_down_until_),
                   handover_.deadline});
}

std::vector<LearnerState> Node::learners() const {
  const auto* leading = std::get_if<Leading>(&role_);
  return leading != nullptr ? leading->learners() : std::vector<LearnerState>{};
}

std::string_view Node::obstacle() const {
  const auto* looking = std::get_if<Looking>(&role_);
  return looking != nullptr ? std::string_view{looking->obstacle} : std::string_view{};
}

void Node::give_up_role(std::string_view reason) {
  member_.logger().info("leaving epoch {}: {}", raw(member_.profile().epochs.accepted), reason);
  role_.emplace<Looking>();
  stint_.reset();
}

void Node::take_role(Looking& looking) {
  review_peers();
  // Otherwise it could wait for ever on voters that have been removed and switched off.
  for (const auto& [id, peer] : peers_) {
    if (std::ranges::count(member_.rolls(), peer.roll, &Roll::zxid) > 0) {
      member_.deliver_through(peer.roll);
    }
  }
  const Election election(member_, peers_, handover_.heir);
  if (const auto leader = election.leader_to_join()) {
    handover_ = {};
    role_.emplace<Following>(member_, *leader, peers_.at(*leader));
  } else if (election.is_won()) {
    handover_ = {};
    role_.emplace<Leading>(member_, election.next_epoch());
  } else if (!looking.since) {
    looking.since = member_.now();
  } else if (member_.now() >= *looking.since + kExplainAfter) {
    if (std::string obstacle = election.obstacle(); obstacle != looking.obstacle) {
      member_.logger().warning("no leader: {}", obstacle);
      looking.obstacle = std::move(obstacle);
    }
  }
}

void Node::update_stint() {
  if (stint_) {
    return;
  }
  if (const auto* leading = std::get_if<Leading>(&role_)) {
    if (leading->is_established()) {
      stint_ = {++stints_, member_.config().id, leading->epoch()};
      member_.logger().info("leading epoch {} from zxid {:#x}", raw(leading->epoch()),
                            raw(member_.history().last()));
    }
  } else if (const auto* following = std::get_if<Following>(&role_)) {
    if (following->has_caught_up() &&
        peers_.at(following->leader()).activity == Activity::leading) {
      stint_ = {++stints_, following->leader(), following->epoch()};
      member_.logger().info("following server {} in epoch {}", raw(following->leader()),
                            raw(following->epoch()));
    }
  }
}

Status Node::status() const {
  const Profile profile = member_.profile();
  if (const auto* following = std::get_if<Following>(&role_)) {
    return {{profile.epochs}, Activity::following, following->leader()};
  }
  if (const auto* leading = std::get_if<Leading>(&role_)) {
    return leading->is_established() ? Status{{profile.epochs}, Activity::leading}
                                     : Status{profile, Activity::campaigning};
  }
  if (is_stalled()) {
    return {profile, Activity::stalled};
  }
  const Election election(member_, peers_, handover_.heir);
  return {profile,
          Activity::looking,
          election.vote(),
          election.is_electable(),
          member_.rolls().front().zxid,
          handover_.heir};
}

void Node::announce() {
  Status now = status();
  now.withdrawn = is_withdrawn();
  now.recovery = member_.history().epochs().latest_recovery();
  for (const auto& [peer, ignored] : ignored_) {
    if (ignored.is_refused_recovery) {
      now.refused_recovery = ignored.status.recovery.at;
      now.own_writes = ignored.own_writes;
    }
  }
  if (now != announced_) {
    announced_ = now;
    for (const ServerId peer : links_) {
      member_.host().send(peer, now);
    }
  }
}

}  // namespace covey::zab
