#pragma once

// What a server's other files are known to have held. A start that finds less has found damage, or
// the wrong directory. The file is written behind the log, so no commit waits for it.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/storage/epochs.hpp"
#include "core/storage/log_writer.hpp"

namespace covey::storage {

// A member's current epoch, and the last committed zxid on its disk. Neither ever goes back.
// This declaration is part of the formats of the watermarks and of the peers.
struct DurablePosition {
  Epoch epoch{};
  Zxid zxid{};

  auto operator<=>(const DurablePosition&) const = default;
};

struct PeerPosition {
  ServerId id;
  DurablePosition position;

  bool operator==(const PeerPosition&) const = default;
};

struct Watermarks {
  EpochsFile epochs;
  LogEnd log;
  Zxid committed{};                 // At most log.synced.
  std::string log_location;         // See log_location_of().
  std::vector<PeerPosition> peers;  // One that comes back with less has an old copy of its disk.
};

inline constexpr const char* kWatermarksFileName = "watermarks";

// Empty if the log is in the dataDir.
std::string log_location_of(const Directories& directories);

// Nothing if there is no such file. Throws Damage if neither of its copies is whole.
std::optional<Watermarks> load_watermarks(Disk& disk);

// The file has two slots, which are overwritten in turn, so a torn write spoils only one.
class WatermarksWriter {
 public:
  explicit WatermarksWriter(Disk& disk) : disk_(disk) {}

  // The first call replaces the file.
  void write(const Watermarks& watermarks);
  // So does the next one after this.
  void close() { file_.reset(); }

 private:
  Disk& disk_;
  std::unique_ptr<File> file_;
  std::uint64_t writes_ = 0;
};

}  // namespace covey::storage
