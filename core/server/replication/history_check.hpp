#pragma once

#include <functional>

#include "core/server/replication/peer_protocol.hpp"
#include "core/server/replication/watermark_updater.hpp"
#include "core/zab/quorum_peer.hpp"

namespace covey::server {

// Learns from peers what this server's own files cannot show: that they are an old copy, or that
// its cluster was founded beside an older one. It tells the peers the same about theirs.
class HistoryCheck {
 public:
  HistoryCheck(Context& context, zab::QuorumPeer& zab, WatermarkUpdater& watermarks,
               std::function<void()> on_old_copy);

  // These fill in our part of a frame.
  void describe(Hello& ours) const;
  void describe(Checkpoints& ours) const;

  // For any Hello to this server. False if the link must not be used.
  bool accepts(const Hello& theirs, bool is_member);
  // Before the node hears of the link.
  void check_for_old_copy(const Hello& theirs);
  void receive(ServerId peer, const Checkpoints& theirs);
  void end_turn() { has_served_ = has_served_ || zab_.serving_period(); }

 private:
  Context& context_;
  zab::QuorumPeer& zab_;
  WatermarkUpdater& watermarks_;
  std::function<void()> on_old_copy_;
  bool has_served_ = false;
};

}  // namespace covey::server
