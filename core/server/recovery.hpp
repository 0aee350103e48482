#pragma once

#include <cstdint>
#include <memory>

#include "core/server/options.hpp"
#include "core/server/replica.hpp"
#include "core/storage/recovery.hpp"
#include "core/tree/image.hpp"
#include "core/zab/history.hpp"

namespace covey::server {

// How much a restart has to read, which decides when the next snapshot is due.
struct StoredBytes {
  std::uint64_t snapshot = 0;
  std::uint64_t log_since = 0;
};

struct Recovered {
  storage::Epochs epochs;
  std::unique_ptr<tree::State> state;  // With all that the log itself shows to be committed.
  zab::History history;                // The rest waits here for a leader's word.
  StoredBytes bytes;
};

// Makes a state and a history of what the disks hold.
class StateReplay final : public storage::Replay {
 public:
  explicit StateReplay(const Options& options);

  void start_from(Zxid snapshot) override;
  bool snapshot_part(BytesView part) override;
  void entry(storage::Entry entry) override;
  void apply_through(Zxid committed);

  Recovered& result() { return result_; }

 private:
  const Options& options_;
  Recovered result_;
  tree::ImageLoader loader_{Zxid{}};
};

// The voters that a state holds; before it holds any, those of the configuration.
zab::Roll roll_of(const tree::State& state, const Options& options);

// Throws StorageError if the server must not start from these disks.
Recovered recover(const Options& options, const Environment& environment);

}  // namespace covey::server
