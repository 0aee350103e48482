#include "core/zab/following.hpp"

#include <utility>

namespace covey::zab {

Following::Following(Member& member, ServerId leader, const Status& its_status)
    : member_(member), leader_(leader), epoch_(its_status.profile.epochs.accepted) {
  // Every voter stored the id before the first commit, so one without it has lost its disk.
  const storage::Epochs& its = its_status.profile.epochs;
  if ((its_status.activity == Activity::leading || its.forced) &&
      member.profile().epochs.cluster != its.cluster) {
    member.adopt_cluster(its);
  }
  if (member.profile().epochs.forced) {
    member.end_forcing();  // A leader's history is about to replace the chosen one.
  }
  receipt_ = member.promise(epoch_, leader);
}

bool Following::has_caught_up() const {
  return phase_ == Phase::synced && member_.history().delivered() >= through_;
}

bool Following::receive(const ToFollower& message) {
  return std::visit([this](const auto& one) { return handle(one); }, message.message);
}

void Following::send(decltype(ToLeader::message) message) const {
  member_.host().send(leader_, ToLeader{epoch_, std::move(message)});
}

bool Following::handle(const Found& found) {
  if (phase_ != Phase::joined || !member_.profile().is_blank()) {
    return false;
  }
  receipt_ = member_.found_cluster(found.cluster);
  phase_ = Phase::promising;
  return true;
}

bool Following::handle(const Sync& sync) {
  if (phase_ != Phase::joined) {
    return false;
  }
  through_ = sync.through;
  phase_ = sync.by_snapshot ? Phase::installing : Phase::catching_up;
  member_.discard_condemned();
  if (sync.by_snapshot) {
    return member_.expect_snapshot(sync.snapshot);
  }
  const History& history = member_.history();
  if (sync.keep != history.last() && history.entry_after(sync.keep) == nullptr) {
    return false;
  }
  member_.forget_partial_snapshot();
  member_.keep_through(sync.keep);
  return true;
}

bool Following::handle(const SnapshotPart& part) {
  if (phase_ != Phase::installing || part.zxid <= member_.history().last()) {
    return false;
  }
  const std::optional<Receipt> receipt = member_.store_snapshot_part(part);
  if (!receipt) {
    return false;
  }
  ++parts_received_;
  unstored_parts_.push_back(*receipt);
  if (part.bytes.empty()) {
    phase_ = Phase::catching_up;
  }
  return true;
}

bool Following::handle(const Proposal& proposal) {
  auto entry = Entry::decode(proposal.entry);
  if (phase_ < Phase::catching_up || !entry || entry->previous() != member_.history().last()) {
    return false;
  }
  member_.append(std::move(*entry));
  return true;
}

bool Following::handle(const Progress& progress) {
  progress_ = progress;
  return true;
}

bool Following::handle(const Confirmed& confirmed) {
  confirmations_.push_back(confirmed);
  return true;
}

void Following::advance() {
  step_phase();
  acknowledge();
  member_.deliver_through(progress_.committed);
  while (!confirmations_.empty() &&
         confirmations_.front().barrier <= member_.history().delivered()) {
    member_.host().confirmed(confirmations_.front().number);
    confirmations_.pop_front();
  }
}

void Following::step_phase() {
  if (phase_ == Phase::promising && member_.is_durable(receipt_)) {
    send(member_.join());
    phase_ = Phase::joined;
  } else if (phase_ == Phase::catching_up && member_.history().last() >= through_) {
    receipt_ = member_.enter_epoch();
    phase_ = Phase::entering;
  } else if (phase_ == Phase::entering && member_.is_durable(receipt_)) {
    phase_ = Phase::synced;
  }
}

void Following::acknowledge() {
  while (!unstored_parts_.empty() && member_.is_durable(unstored_parts_.front())) {
    unstored_parts_.pop_front();
  }
  const Ack ack{
      .durable = phase_ >= Phase::catching_up ? member_.durable() : Zxid{},
      .round = progress_.round,
      .snapshot_parts = parts_received_ - unstored_parts_.size(),
      .synced = phase_ == Phase::synced,
  };
  if (ack != acknowledged_) {
    send(ack);
    acknowledged_ = ack;
  }
}

}  // namespace covey::zab
