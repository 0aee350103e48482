#pragma once

#include "core/server/replication/peer_protocol.hpp"
#include "core/server/replication/watermark_updater.hpp"
#include "core/zab/quorum_peer.hpp"

namespace covey::server {

// Learns from peers what this server's own files cannot show: that the files are an old copy, or
// that its cluster was bootstrapped beside an older one. It gives the peers what they need for the
// same checks.
class HistoryCheck {
 public:
  HistoryCheck(Context& context, zab::QuorumPeer& zab, WatermarkUpdater& watermarks)
      : context_(context), zab_(zab), watermarks_(watermarks) {}

  // These fill in the fields that a peer's HistoryCheck reads.
  void describe(Hello& ours) const;
  void describe(Checkpoints& ours) const;

  // Call this for every Hello to this server. It returns false if the link must not be used.
  bool accepts(const Hello& theirs, bool is_member);
  // Call this before Zab is told of the link.
  void check_for_old_copy(const Hello& theirs);
  void receive(ServerId peer, const Checkpoints& theirs);
  void end_turn() { has_served_ = has_served_ || zab_.serving_period(); }

 private:
  Context& context_;
  zab::QuorumPeer& zab_;
  WatermarkUpdater& watermarks_;
  bool has_served_ = false;
};

}  // namespace covey::server
