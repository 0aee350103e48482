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

// Compares this replica's digest with its peers' at equal zxids. A busy replica takes checkpoints
// at the same entries as every other; an idle one is at the same zxid as the others anyway.
class DigestChecker {
 public:
  DigestChecker(Context& context, const zab::LocalState& member)
      : context_(context), member_(member) {}

  // After each entry, with the zxid before it.
  void applied(Zxid previous);
  // Those since the last call, and one of the present state.
  Checkpoints take_checkpoints();
  void receive(ServerId peer, const Checkpoints& theirs);
  void forget(ServerId peer) { checkpoints_.erase(peer); }
  // The state has been replaced.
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
  const zab::LocalState& member_;
  std::map<ServerId, std::deque<Checkpoint>> checkpoints_;  // Its own among them.
  std::vector<Checkpoint> unsent_;
  std::set<ServerId> mismatched_peers_;  // So that each disagreement is reported once.
  bool outvoted_ = false;
  std::optional<Zxid> disputed_;
};

}  // namespace covey::server
