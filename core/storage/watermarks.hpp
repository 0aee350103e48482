#pragma once

// The watermarks record how far a server's other files are known to have reached. If a server finds
// less at start, its files are damaged or it has the wrong directory. The watermarks are written
// after the log, so no commit waits for them.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/storage/epochs.hpp"
#include "core/storage/log_writer.hpp"

namespace covey::storage {

// A server's current epoch, and the last committed zxid on its disk. Neither ever decreases. This
// declaration is part of the watermarks' format and of the peer protocol.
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
  Zxid committed{};          // `committed` is at most log.synced.
  std::string log_location;  // See log_location_of().
  // A peer that returns with a lower position has an old copy of its disk.
  std::vector<PeerPosition> peers;
};

inline constexpr const char* kWatermarksFileName = "watermarks";

// Returns the dataLogDir's path, or an empty string if the log is in the dataDir.
std::string log_location_of(const Directories& directories);

// Returns nothing if there is no such file. Throws DamageError if neither slot is intact.
std::optional<Watermarks> load_watermarks(Disk& disk);

// Writes the file's two slots in turn, so that a torn write spoils only one.
class WatermarksWriter {
 public:
  explicit WatermarksWriter(Disk& disk) : disk_(disk) {}

  // The first call replaces the file.
  void write(const Watermarks& watermarks);
  // Makes the next write() replace the file again.
  void close() { file_.reset(); }

 private:
  Disk& disk_;
  std::unique_ptr<File> file_;
  std::uint64_t writes_ = 0;
};

}  // namespace covey::storage
