#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>

#include "core/zab/follower.hpp"
#include "core/zab/leader.hpp"
#include "core/zab/local_state.hpp"

namespace covey::zab {

// An unbroken stretch of service under one leader. When one begins, all that was forwarded in
// earlier ones has been delivered, or never will be.
struct ServingPeriod {
  std::uint64_t number;
  ServerId leader;
  Epoch epoch;

  bool operator==(const ServingPeriod&) const = default;
};

// One member's part in Zab. Report a turn's events, then call advance(); effects go to the Host.
class QuorumPeer {
 public:
  explicit QuorumPeer(LocalState member) : local_(std::move(member)) {}
  QuorumPeer(const QuorumPeer&) = delete;  // Its role refers to its member.
  QuorumPeer& operator=(const QuorumPeer&) = delete;
  ~QuorumPeer() = default;

  void set_time(Instant now) { local_.set_time(now); }
  void link_up(ServerId peer);
  void link_down(ServerId peer);
  // On the leader, returns the requests that a follower has forwarded.
  BytesView receive(ServerId peer, const Message& message);
  void stored(std::size_t count) { local_.stored(count); }
  void log_read(DiskReadId id, const storage::LogReadResult& extract);
  void snapshot_read(DiskReadId id, const std::optional<storage::SnapshotReadResult>& part);
  void purged_through(Zxid zxid) { local_.purged_through(zxid); }

  // What it has delivered cannot be trusted: it takes no part until rebuild().
  void request_rebuild() { needs_rebuild_ = true; }
  [[nodiscard]] bool needs_rebuild() const { return needs_rebuild_; }
  // It keeps its history, and takes no part until then.
  void withdraw_until(Instant until, std::string reason);
  [[nodiscard]] bool is_withdrawn() const {
    return needs_rebuild_ || local_.now() < withdrawn_until_;
  }
  void postpone_bootstrap(Instant until) { local_.postpone_bootstrap(until); }
  StoreSequence rewrite_files() { return local_.rewrite_files(); }
  // After advance(). The owner has forgotten all that was delivered, and has no reads under way.
  void rebuild(VoterConfig configured);

  // These belong to the present stint, and are lost if it ends.
  void forward(BytesView requests);
  void request_read_index(std::uint64_t number);
  // Only the leader's. Propose all that was decided in a turn before advance().
  void propose(BytesView payload, std::uint32_t count, std::vector<ServerId> new_voters);
  [[nodiscard]] bool can_form_quorum(std::vector<ServerId> voters) const;
  // Resigns in favour of a follower once that has been sent everything, if it is by the deadline.
  void transfer_leadership(ServerId transferee, Instant deadline);

  // Stints begin only here, and a leader's ends only here.
  void advance();
  [[nodiscard]] Instant next_deadline() const;

  [[nodiscard]] const std::optional<ServingPeriod>& serving_period() const {
    return serving_period_;
  }
  [[nodiscard]] const LocalState& local() const { return local_; }
  [[nodiscard]] std::vector<LearnerState> learners() const;
  // Why its history keeps it apart from other members, and what to do. Empty if it does not.
  [[nodiscard]] std::string_view history_conflict() const;
  // Why it has no leader, once that has lasted a while.
  [[nodiscard]] std::string_view no_leader_reason() const;

 private:
  struct Looking {
    std::optional<Instant> since;
    std::string no_leader_reason;
  };

  struct LeadershipTransfer {
    ServerId transferee = kNoServer;
    Instant deadline = kNever;
  };

  // A linked peer whose history must not be mixed with ours.
  struct IgnoredPeer {
    PeerStatus status;
    std::string reason;
    Zxid last_own_write{};  // If we refuse its forced recovery: how far they reached when we began
                            // to.
    bool is_refused_recovery = false;
  };

  template <typename Answer>
  void resume_replicator(DiskReadId id, const Answer& answer);
  void receive_status(ServerId peer, const PeerStatus& status);
  // conflicts.cpp has these four.
  void record_status(ServerId peer, const PeerStatus& status);
  void recheck_statuses();
  [[nodiscard]] std::optional<IgnoredPeer> reason_to_ignore(ServerId peer,
                                                            const PeerStatus& status) const;
  bool check_sync(ServerId leader, const StartSync& sync);
  void drop_follower(ServerId follower);
  void disconnect(ServerId peer);
  void check_role();
  void become_looking(std::string_view reason);
  void run_election(Looking& looking);
  void update_serving_period();
  void broadcast_status();
  [[nodiscard]] PeerStatus status() const;
  [[nodiscard]] bool is_stalled() const {
    return is_withdrawn() || local_.now() >= local_.stall_deadline();
  }

  LocalState local_;
  std::variant<Looking, Follower, Leader> role_;
  std::set<ServerId> links_;
  PeerStatuses peers_;
  std::map<ServerId, IgnoredPeer> ignored_;
  std::optional<PeerStatus> last_broadcast_;
  std::optional<ServingPeriod> serving_period_;
  std::uint64_t serving_period_count_ = 0;
  LeadershipTransfer leadership_transfer_;
  bool needs_rebuild_ = false;
  Instant withdrawn_until_ = Instant::min();
  std::string withdrawal_reason_;
};

}  // namespace covey::zab
