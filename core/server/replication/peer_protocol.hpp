#pragma once

// The frames between servers. These declarations, zab/messages.hpp and uplink.hpp's Request are the
// wire format. Golden frames pin them.

#include <cstdint>
#include <variant>
#include <vector>

#include "core/base/time.hpp"
#include "core/storage/watermarks.hpp"
#include "core/zab/messages.hpp"

namespace covey::server {

inline constexpr std::uint32_t kPeerMagic = 0x43565950;  // "CVYP"

// The first frame each way. Version N of the protocol is what feature level N needs, so a server
// speaks the versions from its cluster's level to the newest that it knows.
struct Hello {
  std::uint32_t magic;
  std::uint32_t oldest_version;
  ServerId from;
  ServerId to;
  std::vector<ServerId> voters;  // In its zoo.cfg.
  bool reconfigurable;
  bool blank;
  std::uint16_t client_port;
  std::uint16_t secure_client_port;
  Bytes host_of_receiver;  // In the sender's zoo.cfg.

  MayEnd version_2;
  std::uint32_t newest_version = 1;
  ClusterId cluster{};
  WallTime founded{};
  storage::DurablePosition position_of_receiver;  // The last that the receiver told the sender.
};

struct Checkpoint {
  Zxid zxid;
  std::uint64_t digest;
};

// A replica's latest checkpoints, oldest first. They go out at every beat, and so also show life.
struct Checkpoints {
  ClusterId cluster;
  std::vector<Checkpoint> list;

  MayEnd version_2;
  storage::DurablePosition position;  // Zero while it is not serving.
  std::vector<EpochEnd> newest_epochs;
};

// Each frame after the Hello.
using PeerFrame = std::variant<zab::Message, Checkpoints>;

// Zab logs a batch unread, and one that cannot be applied would then stop every later start too.
bool has_malformed_batch(const PeerFrame& frame);

}  // namespace covey::server
