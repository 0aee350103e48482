#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/time.hpp"
#include "core/client/status.hpp"
#include "core/protocol/records.hpp"

namespace covey::recipes {

// One running copy of a service.
struct Instance {
  std::string name;
  std::string id;  // When registering, empty for a random UUID.
  std::string address;
  std::uint16_t port = 0;
  std::map<std::string, std::string> meta;
  WallTime registered{};  // When registering, the driver fills this in from its clock.

  bool operator==(const Instance&) const = default;
};

// Never changed once it is in a view, so other threads may keep it.
struct ViewEntry {
  std::string path;
  std::optional<Bytes> data;
  protocol::Stat stat{};
  std::optional<Instance> instance;  // In a view of a service.
};

// What every watching recipe offers:
//
//   config   one entry, whose data is valid JSON; none if an optional node is missing
//   leader   one entry, whose data is the leader's name and whose czxid is its token; or none
//   service  one entry per readable, enabled instance
//   subtree  one entry per node, the root included
struct View {
  std::map<std::string, std::shared_ptr<const ViewEntry>, std::less<>> entries;  // By path.
  // The paths whose entries came, went or changed since the listener was last called.
  std::vector<std::string> changed;
  bool stale = false;     // The client is cut off, or has not read again since it was.
  client::Outcome error;  // Why the newest state, or part of it, could not be used.
};

// Called once the view has loaded, just before its start is reported, and after each change of
// entries, `stale` or `error`. It may skip states, but never goes backwards.
using ViewListener = std::function<void(const View&)>;

}  // namespace covey::recipes
