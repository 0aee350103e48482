#pragma once

#include <optional>
#include <vector>

#include "core/server/replication/journal.hpp"
#include "core/storage/watermarks.hpp"

namespace covey::server {

// Writes the watermarks (storage/watermarks.hpp) shortly after they have moved, on their own lane.
class WatermarkUpdater {
 public:
  // Writes the watermarks at once, and blocks on the disk.
  WatermarkUpdater(Context& context, const Journal& journal, Zxid committed,
                   std::vector<storage::PeerPosition> peers);

  [[nodiscard]] storage::DurablePosition position_of(ServerId peer) const;
  void set_position_of(ServerId peer, storage::DurablePosition position);
  // Call this if the file is damaged or gone.
  void replace_file() { has_moved_ = must_replace_ = true; }

  // `committed` must be on the disk.
  void end_turn(Zxid committed);
  // Blocks on the disk. No disk job may be running.
  void write_now();

 private:
  [[nodiscard]] storage::Watermarks watermarks(const JournalEnd& end) const;

  Context& context_;
  const Journal& journal_;
  storage::WatermarksWriter writer_;  // While a job runs, only the lane's thread touches it.
  std::optional<JournalEnd> seen_end_;
  Zxid committed_;
  std::vector<storage::PeerPosition> peers_;
  bool has_moved_ = false;
  bool must_replace_ = false;
  bool is_writing_ = false;
  Instant due_ = kNever;
};

}  // namespace covey::server
