#include "core/zab/leading.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <functional>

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

bool Leading::counts(ServerId id, const Learner& learner) const {
  return member_.config().is_voter(id) &&
         (!learner.joined_with.epochs.rebuilding || learner.ack.synced);
}

template <typename Predicate>
std::size_t Leading::count_with_self(Predicate holds) const {
  return 1 + std::ranges::count_if(learners_, [&](const auto& each) {
           return counts(each.first, each.second) && holds(each.second);
         });
}

template <typename Value, typename Projection>
Value Leading::reached_by_majority(Value own, Projection of_learner) const {
  boost::container::small_vector<Value, 7> values{own};
  for (const auto& [id, learner] : learners_) {
    if (counts(id, learner)) {
      values.push_back(of_learner(learner));
    }
  }
  std::ranges::sort(values, std::greater{});
  const std::size_t majority = member_.config().majority();
  return values.size() < majority ? Value{} : values[majority - 1];
}

LearnerCounts Leading::learners() const {
  LearnerCounts result{.all = learners_.size()};
  for (const auto& [id, learner] : learners_) {
    if (learner.ack.synced) {
      ++(member_.config().is_voter(id) ? result.synced_voters : result.synced_observers);
    }
  }
  return result;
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
    const bool has_quorum =
        count_with_self([](const Learner&) { return true; }) >= member_.config().majority();
    return has_quorum ? std::nullopt : std::optional("it has lost its quorum");
  }
  // Zab's discovery. A leader never fetches history: it gives way to the member that has it.
  if (std::ranges::any_of(learners_, [this](const auto& each) {
        const Profile& profile = each.second.joined_with;
        return profile.epochs.current != epoch_ && profile.position() > started_with_.position();
      })) {
    return "a follower has a later history";
  }
  return has_supporters(peers) ? std::nullopt : std::optional("too few voters support it");
}

bool Leading::has_supporters(const Peers& peers) const {
  const Config& config = member_.config();
  const Profile self = member_.profile();
  const auto supporters = 1 + std::ranges::count_if(peers, [&](const auto& each) {
                            const auto& [id, peer] = each;
                            return config.is_voter(id) && peer.choice == config.id &&
                                   can_back(peer.profile, self) &&
                                   can_promise(peer.profile, epoch_, config.id);
                          });
  return static_cast<std::size_t>(supporters) >= backers_needed(config, self);
}

BytesView Leading::receive(ServerId peer, const ToLeader& message) {
  if (const auto* join = std::get_if<Join>(&message.message)) {
    Learner& learner = learners_[peer];
    learner.joined_with = join->profile;
    if (join->profile.epochs.rebuilding) {
      learner.admission_round = round_wanted_ = round_ + 1;
    }
  }
  const auto learner = learners_.find(peer);
  if (learner == learners_.end()) {
    return {};
  }
  BytesView requests;
  std::visit(Overloaded{
                 [](const Join&) {},
                 [&](const Ack& ack) { learner->second.ack = ack; },
                 [&](const Confirm& question) { confirm(peer, question.number); },
                 [&](const Forward& forward) { requests = forward.requests; },
             },
             message.message);
  return is_established() ? requests : BytesView{};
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

void Leading::propose(BytesView payload, std::uint32_t count) {
  check(is_established(), "a leader proposes only once a quorum has its history");
  const Zxid previous = member_.history().last();
  const Zxid last{raw(std::max(previous, make_zxid(epoch_, 0))) + count};
  check(epoch_of(last) == epoch_, "the zxid counter never carries");
  member_.append(Entry({previous, last, committed_}, payload));
}

void Leading::confirm(ServerId asker, std::uint64_t number) {
  round_wanted_ = round_ + 1;
  questions_.push_back({asker, number, round_wanted_, std::nullopt});
}

void Leading::advance() {
  step_phase();
  if (phase_ < Phase::synchronising) {
    return;
  }
  if (is_established()) {
    // Its own copy counts like any other: only once it is durable.
    committed_ =
        std::max(committed_, reached_by_majority(member_.durable(), [](const Learner& one) {
                   return one.ack.synced ? one.ack.durable : Zxid{};
                 }));
  }
  const auto confirmed_round = [this] {
    return reached_by_majority(round_, [](const Learner& one) { return one.ack.round; });
  };
  begin_round();
  for (auto& [id, learner] : learners_) {
    // A member that lost its disk may have promised a later epoch, or acknowledged writes that a
    // deposed leader lacks. So it is filled only once a quorum without it has confirmed this one.
    if (!learner.feed && learner.admission_round <= confirmed_round()) {
      learner.feed.emplace(member_, id, learner.joined_with.last);
    }
    inform(id, learner);
  }
  member_.deliver_through(committed_);
  if (!questions_.empty()) {
    answer_questions(confirmed_round());
  }
}

void Leading::step_phase() {
  if (is_established()) {
    return;
  }
  const std::size_t needed = backers_needed(member_.config(), member_.profile());
  const auto promised = [this](const Learner& learner) {
    return can_back(learner.joined_with, member_.profile());
  };
  const auto has_our_id = [this](const Learner& learner) {
    return learner.joined_with.epochs.cluster == member_.profile().epochs.cluster;
  };
  const auto is_done = [&](const auto& holds) {
    return member_.is_durable(receipt_) && count_with_self(holds) >= needed;
  };

  if (phase_ == Phase::discovering && is_done(promised)) {
    // Every voter is blank and has promised, so no earlier attempt can ever use its own id.
    if (member_.profile().is_blank()) {
      receipt_ = member_.adopt_cluster(ClusterId{member_.random() | 1U}, /*rebuilding=*/false);
    }
    phase_ = Phase::founding;
  }
  if (phase_ == Phase::founding) {
    found_cluster();
    if (is_done(has_our_id)) {
      receipt_ = member_.enter_epoch();
      phase_ = Phase::synchronising;
    }
  } else if (phase_ == Phase::synchronising &&
             is_done([](const Learner& learner) { return learner.ack.synced; })) {
    committed_ = member_.history().last();
    phase_ = Phase::established;
  }
}

void Leading::found_cluster() {
  const ClusterId cluster = member_.profile().epochs.cluster;
  for (auto& [id, learner] : learners_) {
    if (learner.joined_with.epochs.cluster != cluster && !learner.told_cluster) {
      member_.host().send(id, ToFollower{epoch_, Found{cluster}});
      learner.told_cluster = true;
    }
  }
}

void Leading::begin_round() {
  round_ = round_wanted_;
  for (auto question = questions_.rbegin(); question != questions_.rend() && !question->barrier;
       ++question) {
    question->barrier = member_.history().last();
  }
}

void Leading::inform(ServerId id, Learner& learner) {
  if (!learner.feed) {
    return;
  }
  learner.feed->pump(learner.ack);
  const Progress progress{std::min(committed_, learner.feed->sent()), round_};
  if (progress != learner.told) {
    member_.host().send(id, ToFollower{epoch_, progress});
    learner.told = progress;
  }
}

void Leading::answer_questions(std::uint64_t confirmed_round) {
  for (; !questions_.empty(); questions_.pop_front()) {
    const Question& question = questions_.front();
    if (question.round > confirmed_round || question.barrier > committed_) {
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
