#pragma once

#include <cstdint>
#include <deque>

#include "core/zab/member.hpp"

namespace covey::zab {

// Follows one leader through one epoch, over one link.
class Following {
 public:
  Following(Member& member, ServerId leader, const Status& its_status);

  [[nodiscard]] ServerId leader() const { return leader_; }
  [[nodiscard]] Epoch epoch() const { return epoch_; }
  // It has stored and delivered all that the leader had proposed when it joined.
  [[nodiscard]] bool has_caught_up() const;

  // False if the message is out of turn, or cannot be used.
  bool receive(const ToFollower& message);
  void send(decltype(ToLeader::message) message) const;
  void advance();

 private:
  // Each phase ends with a message from the leader, or once receipt_ is durable.
  enum class Phase : std::uint8_t {
    promising,
    joined,
    installing,
    catching_up,
    entering,  // The new current epoch is stored after the history, never before it.
    synced,
  };

  bool handle(const Found& found);
  bool handle(const Sync& sync);
  bool handle(const SnapshotPart& part);
  bool handle(const Proposal& proposal);
  bool handle(const Progress& progress);
  bool handle(const Confirmed& confirmed);
  void step_phase();
  void acknowledge();

  Member& member_;
  ServerId leader_;
  Epoch epoch_;
  Phase phase_ = Phase::promising;
  Receipt receipt_{};
  Zxid through_{};
  Progress progress_;
  Ack acknowledged_;
  std::uint64_t parts_received_ = 0;
  std::deque<Receipt> unstored_parts_;
  std::deque<Confirmed> confirmations_;
};

}  // namespace covey::zab
