#pragma once

#include <cstddef>
#include <cstdint>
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
  void withdraw() { withdrawn_ = true; }
  [[nodiscard]] bool is_withdrawn() const { return withdrawn_; }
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

 private:
  struct Looking {
    std::optional<Instant> since;
    std::string obstacle;
  };

  struct Handover {
    ServerId heir = kNoServer;
    Instant deadline = kNever;
  };

  template <typename Answer>
  void resume_feed(ReadId id, const Answer& answer);
  void hear(ServerId peer, const Status& status);
  void hang_up(ServerId peer);
  void keep_or_give_up_role();
  void give_up_role(std::string_view reason);
  void take_role(Looking& looking);
  void update_stint();
  void announce();
  [[nodiscard]] Status status() const;
  [[nodiscard]] bool is_stalled() const {
    return withdrawn_ || member_.now() >= member_.stall_deadline();
  }

  Member member_;
  std::variant<Looking, Following, Leading> role_;
  std::set<ServerId> links_;
  Peers peers_;
  std::optional<Status> announced_;
  std::optional<Stint> stint_;
  std::uint64_t stints_ = 0;
  Handover handover_;
  bool withdrawn_ = false;
};

}  // namespace covey::zab
