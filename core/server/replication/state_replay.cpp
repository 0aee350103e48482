#include "core/server/replication/state_replay.hpp"

#include <utility>

#include "core/protocol/ensemble.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::server {

StateReplay::StateReplay(const Options& options)
    : history_bytes_(options.history_bytes), membership_(options) {
  reset(tree::State::initial());
}

void StateReplay::reset(std::unique_ptr<tree::State> state, StoredBytes bytes) {
  result_.history = membership_.empty_history(*state);
  result_.state = std::move(state);
  result_.bytes = bytes;
}

void StateReplay::start_from(Zxid snapshot) {
  reset(tree::State::initial());
  decoder_ = tree::SnapshotDecoder(snapshot);
}

bool StateReplay::snapshot_part(BytesView part) {
  result_.bytes.snapshot += part.size();
  decoder_.add(part);
  if (!part.empty()) {
    return true;
  }
  auto state = std::move(decoder_).finish();
  if (!state) {
    return false;
  }
  reset(std::move(state), result_.bytes);
  return true;
}

void StateReplay::entry(storage::LogEntry entry) {
  apply_through(entry.committed());
  result_.history.append(std::move(entry));
  result_.history.evict(result_.history.last(), history_bytes_);
}

void StateReplay::apply_through(Zxid committed) {
  const auto apply = [this](const tree::Transaction& transaction) {
    result_.state->apply(transaction);
  };
  result_.history.commit_through(committed);
  while (const storage::LogEntry* entry = result_.history.next_to_deliver()) {
    result_.history.mark_delivered(*entry);
    result_.bytes.log_since += entry->encoded().size();
    try {
      tree::for_each_transaction(entry->payload(), entry->first(), apply);
    } catch (const BrokenInvariant&) {
      const Zxid last = entry->last();
      start_from(Zxid{});  // Half of a transaction may have been applied.
      throw storage::DamageError(
          text("the log's entry up to zxid {:#x} cannot be applied to the state before it, though "
               "its checksum is right",
               raw(last)));
    }
  }
}

Bytes change_that_clears_members(const tree::State& state) {
  const bool has_members = state.tree().find(protocol::kEnsemblePath)->data_length() > 0;
  return has_members ? encode(tree::Change{tree::SetEnsemble{}}) : Bytes{};
}

void clear_members(tree::State& state, Zxid zxid) {
  const WallTime time = state.tree().find(protocol::kEnsemblePath)->attributes().mtime;
  state.apply({zxid, time, tree::InternalTxn{}, change_that_clears_members(state)});
}

std::uint64_t write_snapshot(storage::Disk& disk, tree::State& state, std::size_t part_bytes) {
  storage::SnapshotWriter file(disk, state.applied(), "own");
  tree::SnapshotEncoder encoder(state, part_bytes);
  std::uint64_t bytes = 0;
  while (const auto part = encoder.next_part()) {
    file.add(*part);
    bytes += part->size();
  }
  file.finish();
  return bytes;
}

}  // namespace covey::server
