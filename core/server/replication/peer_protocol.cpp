#include "core/server/replication/peer_protocol.hpp"

#include "core/storage/log_entry.hpp"
#include "core/tree/transaction.hpp"

namespace covey::server {

bool has_malformed_batch(const PeerFrame& frame) {
  const auto* to_follower = std::get_if<zab::ToFollower>(std::get_if<zab::Message>(&frame));
  const auto* proposal =
      to_follower != nullptr ? std::get_if<zab::Proposal>(&to_follower->message) : nullptr;
  if (proposal == nullptr) {
    return false;
  }
  Reader batch(proposal->entry);
  batch.read<storage::LogEntryHeader>();
  for (batch.read<WallTime>(); !batch.at_end();) {
    Reader transaction(batch.read<BytesView>());
    for (transaction.read<tree::TxnHeader>(); !transaction.at_end();) {
      const auto change = transaction.read<tree::Change>();
      if (const auto* raise = std::get_if<tree::RaiseFeatureLevel>(&change);
          raise != nullptr &&
          (raise->level <= kFirstFeatureLevel || raise->level > kNewestFeatureLevel)) {
        return true;
      }
    }
    if (!transaction.ok()) {
      return true;
    }
  }
  return !batch.ok();
}

}  // namespace covey::server
