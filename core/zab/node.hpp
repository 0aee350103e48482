#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>

#include "core/zab/following.hpp"
#include "core/zab/leading.hpp"
#include "core/zab/member.hpp"

namespace covey::zab {

// An unbroken stretch of service under one leader. When one begins, all that was forwarded in
// earlier ones has been delivered, or never will be.
struct Stint {
  std::uint64_t number;
  ServerId leader;
  Epoch epoch;

  bool operator==(const Stint&) const = default;
};

// One member's part in Zab. Report a turn's events, then call advance(); effects go to the Host.
class Node {
 public:
  explicit Node(Member member) : member_(std::move(member)) {}
  Node(const Node&) = delete;  // Its role refers to its member.
  Node& operator=(const Node&) = delete;
  ~Node() = default;

  void set_time(Instant now) { member_.set_time(now); }
  void link_up(ServerId peer);
  void link_down(ServerId peer);
  // On the leader, returns the requests that a follower has forwarded.
  BytesView receive(ServerId peer, const Message& message);
  void stored(std::size_t count) { member_.stored(count); }
  void log_read(ReadId id, const storage::LogExtract& extract);
  void snapshot_read(ReadId id, const std::optional<storage::SnapshotPart>& part);
  void purged_through(Zxid zxid) { member_.purged_through(zxid); }

  // What it has delivered cannot be trusted: it takes no part until rebuild().
  void withdraw() { needs_rebuild_ = true; }
  [[nodiscard]] bool needs_rebuild() const { return needs_rebuild_; }
  // It keeps its history, and takes no part until then.
  void stand_down(Instant until, std::string reason);
  [[nodiscard]] bool is_withdrawn() const {
    return needs_rebuild_ || member_.now() < stands_down_until_;
  }
  void postpone_founding(Instant until) { member_.postpone_founding(until); }
  Receipt rewrite_files() { return member_.rewrite_files(); }
  // After advance(). The owner has forgotten all that was delivered, and has no reads under way.
  void rebuild(Roll configured);

  // These belong to the present stint, and are lost if it ends.
  void forward(BytesView requests);
  void confirm(std::uint64_t number);
  // Only the leader's. Propose all that was decided in a turn before advance().
  void propose(BytesView payload, std::uint32_t count, std::vector<ServerId> new_voters);
  [[nodiscard]] bool can_form_quorum(std::vector<ServerId> voters) const;
  // Resigns in favour of a follower once that has been sent everything, if it is by the deadline.
  void hand_over(ServerId heir, Instant deadline);

  // Stints begin only here, and a leader's ends only here.
  void advance();
  [[nodiscard]] Instant next_deadline() const;

  [[nodiscard]] const std::optional<Stint>& stint() const { return stint_; }
  [[nodiscard]] const Member& member() const { return member_; }
  [[nodiscard]] std::vector<LearnerState> learners() const;
  // Why its history keeps it apart from other members, and what to do. Empty if it does not.
  [[nodiscard]] std::string_view conflict() const;
  // Why it has no leader, once that has lasted a while.
  [[nodiscard]] std::string_view obstacle() const;

 private:
  struct Looking {
    std::optional<Instant> since;
    std::string obstacle;
  };

  struct Handover {
    ServerId heir = kNoServer;
    Instant deadline = kNever;
  };

  // A linked peer whose history must not be mixed with ours.
  struct Ignored {
    Status status;
    std::string reason;
    Zxid own_writes{};  // If we refuse its forced recovery: how far they reached when we began to.
    bool is_refused_recovery = false;
  };

  template <typename Answer>
  void resume_feed(ReadId id, const Answer& answer);
  void hear(ServerId peer, const Status& status);
  // conflicts.cpp has these four.
  void review(ServerId peer, const Status& status);
  void review_peers();
  [[nodiscard]] std::optional<Ignored> objection_to(ServerId peer, const Status& status) const;
  bool accepts(ServerId leader, const Sync& sync);
  void turn_away(ServerId follower);
  void hang_up(ServerId peer);
  void keep_or_give_up_role();
  void give_up_role(std::string_view reason);
  void take_role(Looking& looking);
  void update_stint();
  void announce();
  [[nodiscard]] Status status() const;
  [[nodiscard]] bool is_stalled() const {
    return is_withdrawn() || member_.now() >= member_.stall_deadline();
  }

  Member member_;
  std::variant<Looking, Following, Leading> role_;
  std::set<ServerId> links_;
  Peers peers_;
  std::map<ServerId, Ignored> ignored_;
  std::optional<Status> announced_;
  std::optional<Stint> stint_;
  std::uint64_t stints_ = 0;
  Handover handover_;
  bool needs_rebuild_ = false;
  Instant stands_down_until_ = Instant::min();
  std::string reason_to_stand_down_;
};

}  // namespace covey::zab
