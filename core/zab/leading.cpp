#include "core/zab/leading.hpp"

#include <algorithm>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/overloaded.hpp"
#include "core/zab/election.hpp"

namespace covey::zab {

Leading::Leading(Member& member, Epoch epoch)
    : member_(member),
      epoch_(epoch),
      started_with_(member.profile()),
      receipt_(member.promise(epoch, member.config().id)),
      committed_(member.history().delivered()) {}

template <typename Value, typename Projection>
Value Leading::value_of(ServerId id, Value own, const Projection& of_learner) const {
  if (id == member_.config().id) {
    return own;
  }
  const auto found = learners_.find(id);
  const bool counts =
      found != learners_.end() && (!found->second.join.profile.epochs.rebuilding ||
                                   found->second.ack.synced || member_.profile().epochs.forced);
  return counts ? of_learner(found->second) : Value{};
}

template <typename Value, typename Projection>
Value Leading::reached_by_quorum(Value own, const Projection& of_learner) const {
  return member_.rolls().reached_by_quorum(
      [&](ServerId id) { return value_of(id, own, of_learner); });
}

bool Leading::can_form_quorum(std::vector<ServerId> voters) const {
  return Rolls{{.voters = std::move(voters)}}.reached_by_quorum([this](ServerId id) {
    return value_of(id, true, [](const Learner& learner) { return learner.ack.synced; });
  });
}

std::vector<LearnerState> Leading::learners() const {
  const Zxid last = member_.history().last();
  std::vector<LearnerState> result;
  for (const auto& [id, learner] : learners_) {
    const Zxid durable = std::clamp(learner.ack.durable, make_zxid(epoch_of(last), 0), last);
    result.push_back(
        {id, member_.rolls().has_voter(id), learner.ack.synced, raw(last) - raw(durable)});
  }
  return result;
}

bool Leading::has_sent_all_to(ServerId id) const {
  const auto learner = learners_.find(id);
  return learner != learners_.end() && learner->second.ack.synced && learner->second.feed &&
         learner->second.feed->sent() == member_.history().last();
}

std::optional<std::string_view> Leading::reason_to_resign(const Peers& peers) const {
  if (std::ranges::any_of(peers, [this](const auto& peer) {
        return peer.second.profile.epochs.accepted > epoch_;
      })) {
    return "a peer has accepted a later epoch";
  }
  if (is_established()) {
    const Zxid last = member_.history().last();
    if (epoch_of(last) == epoch_ && counter_of(last) >= member_.config().last_counter_of_epoch) {
      return "the epoch's zxids are used up";
    }
    if (!member_.rolls().has_voter(member_.config().id)) {
      return "it is no longer a voter";
    }
    const bool has_quorum = reached_by_quorum(true, [](const Learner&) { return true; });
    return has_quorum ? std::nullopt : std::optional("it has lost its quorum");
  }
  // Zab's discovery. A leader never fetches history: it gives way to the member that has it.
  if (std::ranges::any_of(learners_, [this](const auto& each) {
        const Profile& profile = each.second.join.profile;
        return profile.epochs.current != epoch_ && profile.position() > started_with_.position();
      })) {
    return "a follower has a later history";
  }
  // Such a voter could not join until the epoch is established, and may be needed to make that
  // quick.
  if (std::ranges::any_of(peers, [this](const auto& each) {
        const Status& peer = each.second;
        return peer.activity == Activity::looking && can_back(peer.profile, member_.profile()) &&
               !can_promise(peer.profile, epoch_, member_.config().id);
      })) {
    return "a voter has promised this epoch to a rival that gave up";
  }
  return has_supporters(peers) ? std::nullopt : std::optional("too few voters support it");
}

bool Leading::has_supporters(const Peers& peers) const {
  const ServerId self = member_.config().id;
  return has_enough_backers(member_, [&](ServerId id) {
    const auto peer = peers.find(id);
    return peer != peers.end() && peer->second.choice == self &&
           can_back(peer->second.profile, member_.profile()) &&
           can_promise(peer->second.profile, epoch_, self);
  });
}

BytesView Leading::receive(ServerId peer, const ToLeader& message) {
  if (const auto* join = std::get_if<Join>(&message.message)) {
    Learner& learner = learners_[peer];
    learner.join = *join;
    round_wanted_ = round_ + 1;
    learner.admission_round = join->profile.epochs.rebuilding ? round_wanted_ : 0;
  }
  const auto learner = learners_.find(peer);
  if (learner == learners_.end()) {
    return {};
  }
  BytesView requests;
  std::visit(Overloaded{
                 [](const Join&) {},
                 [&](const Ack& ack) { acknowledge(learner->second, ack); },
                 [&](const Confirm& question) { confirm(peer, question.number); },
                 [&](const Forward& forward) { requests = forward.requests; },
             },
             message.message);
  return is_established() ? requests : BytesView{};
}

void Leading::acknowledge(Learner& learner, const Ack& ack) const {
  const History& history = member_.history();
  if (ack.synced && ack.durable > history.delivered() && ack.durable != history.last() &&
      history.entry_after(ack.durable) == nullptr) {
    learner.ends_inside_entry = true;
  } else {
    learner.ack = ack;
  }
}

void Leading::forget(ServerId peer) {
  learners_.erase(peer);
  std::erase_if(questions_, [peer](const Question& question) { return question.asker == peer; });
}

std::optional<std::pair<ServerId, Feed*>> Leading::reader_of(ReadId id) {
  for (auto& [peer, learner] : learners_) {
    if (learner.feed && learner.feed->awaits(id)) {
      return std::pair(peer, &*learner.feed);
    }
  }
  return std::nullopt;
}

void Leading::propose(BytesView payload, std::uint32_t count, std::vector<ServerId> new_voters) {
  check(is_established(), "a leader proposes only once a quorum has its history");
  const Zxid previous = member_.history().last();
  const Zxid last{raw(std::max(previous, make_zxid(epoch_, 0))) + count};
  check(epoch_of(last) == epoch_, "the zxid counter never carries");
  member_.append(Entry({previous, last, committed_, std::move(new_voters)}, payload));
}

void Leading::confirm(ServerId asker, std::uint64_t number) {
  round_wanted_ = round_ + 1;
  questions_.push_back({asker, number, round_wanted_, std::nullopt});
}

std::vector<ServerId> Leading::advance() {
  begin_round();
  if (phase_ == Phase::discovering) {
    discover();
  }
  if (phase_ == Phase::founding &&
      is_backed([this](const Learner& learner) { return has_our_id(learner); })) {
    synchronise();
  }
  if (phase_ == Phase::synchronising &&
      is_backed([](const Learner& learner) { return learner.ack.synced; })) {
    establish();
  }
  if (is_established()) {
    commit();
  }
  std::vector<ServerId> unfed;
  for (auto& [id, learner] : learners_) {
    if (learner.ends_inside_entry || !inform(id, learner)) {
      unfed.push_back(id);
    }
  }
  if (!questions_.empty()) {
    answer_questions();
  }
  return unfed;
}

bool Leading::is_backed(const std::function<bool(const Learner&)>& backs) const {
  return member_.is_durable(receipt_) &&
         has_enough_backers(member_, [&](ServerId id) { return value_of(id, true, backs); });
}

void Leading::discover() {
  // A promise is lost with its disk, so those that count must all be held at one moment:
  // each has to answer a round that began after the last of them arrived.
  if (!is_backed([this](const Learner& learner) {
        return can_back(learner.join.profile, member_.profile()) && learner.ack.round == round_;
      })) {
    return;
  }
  if (!member_.profile().is_blank()) {
    synchronise();
    return;
  }
  // Every voter is blank and has promised, so no earlier attempt can ever use its own id.
  receipt_ = member_.found_cluster(ClusterId{member_.random() | 1U});
  phase_ = Phase::founding;
}

void Leading::synchronise() {
  receipt_ = member_.enter_epoch();
  phase_ = Phase::synchronising;
}

// Once anything more commits, this member's history is no longer sure to be the latest.
void Leading::establish() {
  if (member_.profile().epochs.forced) {
    receipt_ = member_.end_forcing();
    return;
  }
  committed_ = member_.history().last();
  phase_ = Phase::established;
}

// Its own copy counts like any other: only once it is durable. A change of voters that commits
// here changes the quorum for what follows it, so this goes on until nothing more commits.
void Leading::commit() {
  do {
    member_.deliver_through(committed_);
    check(member_.history().delivered() >= committed_, "followers acknowledge whole entries");
    committed_ = std::max(committed_, reached_by_quorum(member_.durable(), [](const Learner& one) {
                            return one.ack.synced ? one.ack.durable : Zxid{};
                          }));
  } while (committed_ > member_.history().delivered());
}

std::uint64_t Leading::confirmed_round() const {
  return reached_by_quorum(round_, [](const Learner& learner) { return learner.ack.round; });
}

bool Leading::has_our_id(const Learner& learner) const {
  return learner.join.profile.epochs.cluster == member_.profile().epochs.cluster;
}

void Leading::begin_round() {
  round_ = round_wanted_;
  for (auto question = questions_.rbegin(); question != questions_.rend() && !question->barrier;
       ++question) {
    question->barrier = member_.history().last();
  }
}

bool Leading::inform(ServerId id, Learner& learner) {
  if (phase_ >= Phase::founding && !has_our_id(learner) &&
      !std::exchange(learner.told_cluster, true)) {
    member_.host().send(id, ToFollower{epoch_, Found{member_.profile().epochs.cluster}});
  }
  // An attempt to found a cluster may yet be forgotten by every voter, and made again under a new
  // id. Anyone else who had entered it would be left behind.
  const Phase earliest = member_.rolls().has_voter(id) ? Phase::synchronising : Phase::established;
  // A member that lost its disk may have promised a later epoch, or acknowledged writes that a
  // deposed leader lacks. So it is filled only once a quorum without it has confirmed this one.
  if (phase_ >= earliest && !learner.feed && has_our_id(learner) &&
      learner.admission_round <= confirmed_round()) {
    learner.feed.emplace(member_, id, learner.join);
  }
  Progress progress{.round = round_};
  if (learner.feed) {
    if (!learner.feed->pump(learner.ack)) {
      return false;
    }
    progress.committed = std::min(committed_, learner.feed->sent());
  }
  if (progress != learner.told) {
    member_.host().send(id, ToFollower{epoch_, progress});
    learner.told = progress;
  }
  return true;
}

void Leading::answer_questions() {
  const std::uint64_t confirmed = confirmed_round();
  for (; !questions_.empty(); questions_.pop_front()) {
    const Question& question = questions_.front();
    if (question.round > confirmed || question.barrier > committed_) {
      return;
    }
    if (question.asker == member_.config().id) {
      member_.host().confirmed(question.number);
    } else {
      member_.host().send(question.asker,
                          ToFollower{epoch_, Confirmed{question.number, committed_}});
    }
  }
}

}  // namespace covey::zab
