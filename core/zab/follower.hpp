#pragma once

#include <cstdint>
#include <deque>

#include "core/zab/local_state.hpp"

namespace covey::zab {

// Follows one leader through one epoch, over one link.
class Follower {
 public:
  Follower(LocalState& member, ServerId leader, const PeerStatus& its_status);

  [[nodiscard]] ServerId leader() const { return leader_; }
  [[nodiscard]] Epoch epoch() const { return epoch_; }
  // It has stored and delivered all that the leader had proposed when it joined.
  [[nodiscard]] bool has_caught_up() const;

  // False if the message is out of turn, or cannot be used.
  bool receive(const ToFollower& message);
  void send(decltype(ToLeader::message) message) const;
  void advance();

 private:
  // Each phase ends with a message from the leader, or once awaited_store_ is durable.
  enum class Phase : std::uint8_t {
    storing_accepted_epoch,
    awaiting_sync,
    receiving_snapshot,
    catching_up,
    storing_current_epoch,  // The new current epoch is stored after the history, never before it.
    synced,
  };

  bool handle(const Bootstrap& found);
  bool handle(const StartSync& sync);
  bool handle(const SnapshotPart& part);
  bool handle(const Proposal& proposal);
  bool handle(const Commit& progress);
  bool handle(const ReadIndexResponse& confirmed);
  void step_phase();
  void acknowledge();

  LocalState& local_;
  ServerId leader_;
  Epoch epoch_;
  Phase phase_ = Phase::storing_accepted_epoch;
  StoreSequence awaited_store_{};
  Zxid leader_last_zxid_{};
  Commit last_commit_;
  Ack last_ack_;
  std::uint64_t parts_received_ = 0;
  std::deque<StoreSequence> unstored_parts_;
  std::deque<ReadIndexResponse> read_index_responses_;
};

}  // namespace covey::zab
