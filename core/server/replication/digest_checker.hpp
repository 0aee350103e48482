#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/server/context.hpp"
#include "core/server/replication/peer_protocol.hpp"
#include "core/zab/local_state.hpp"

namespace covey::server {

// Compares this replica's digest with its peers' at equal zxids. Busy replicas all take checkpoints
// at the same log entries. Idle replicas are at the same zxid anyway.
class DigestChecker {
 public:
  DigestChecker(Context& context, const zab::LocalState& local)
      : context_(context), local_(local) {}

  // Call this after each log entry is applied, with the zxid before that entry.
  void applied(Zxid previous);
  // Returns the checkpoints since the last call, and one of the present state.
  Checkpoints take_checkpoints();
  void receive(ServerId peer, const Checkpoints& theirs);
  void forget(ServerId peer) { checkpoints_.erase(peer); }
  // Call this when the state has been replaced.
  void restart();

  // A quorum has agreed on a digest that is not this replica's.
  [[nodiscard]] bool is_outvoted() const { return outvoted_; }
  // A peer holds other data, and no quorum has yet said which of the two is right.
  [[nodiscard]] bool is_disputed() const { return disputed_.has_value(); }

 private:
  void take_checkpoint();
  void record(ServerId id, const Checkpoint& checkpoint);
  [[nodiscard]] std::optional<std::uint64_t> digest_of(ServerId id, Zxid zxid) const;
  void compare(ServerId peer, Zxid zxid);

  Context& context_;
  const zab::LocalState& local_;
  std::map<ServerId, std::deque<Checkpoint>> checkpoints_;  // Includes this replica's own.
  std::vector<Checkpoint> unsent_;
  std::set<ServerId> mismatched_peers_;  // Peers whose disagreement has already been logged.
  bool outvoted_ = false;
  std::optional<Zxid> disputed_;
};

}  // namespace covey::server
