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

// What a record has as Curator's payload. Each Curator client accepts null and one other type.
enum class Payload : std::uint8_t { none, map, spring };

// One running copy of a service.
struct Instance {
  std::string name;
  std::string id;  // If this is empty, registering picks a random UUID.
  std::string address;
  std::uint16_t port = 0;
  std::map<std::string, std::string> meta;
  WallTime registered{};  // The caller of register_instance() sets this from its clock.
  bool enabled = true;
  bool healthy = true;  // A record says only whether the instance is both enabled and healthy.
  Payload payload = Payload::none;

  bool operator==(const Instance&) const = default;
};

// An entry never changes once it is in a view, so other threads may keep it.
struct ViewEntry {
  std::string path;
  std::optional<Bytes> data;
  protocol::Stat stat{};
  std::optional<Instance> instance;  // Only the view of a service sets this.
};

// The state that a watching recipe publishes. The entries depend on the recipe:
//
//   children  one entry per child
//   config    one entry, whose data is a valid value; none if an optional node is missing
//   leader    one entry, whose data is the leader's name and whose czxid is its token; or none
//   node      one entry while the node exists
//   service   one entry per readable instance that is enabled and healthy
//   subtree   one entry per node, the root included
struct View {
  // The key is the path.
  std::map<std::string, std::shared_ptr<const ViewEntry>, std::less<>> entries;
  // These paths' entries were added, changed or removed since the listener was last called.
  std::vector<std::string> changed;
  bool stale = false;     // The client is cut off, or has not read again since then.
  client::Outcome error;  // The reason why the newest state, or part of it, could not be used.
};

// A listener is called once the view has loaded, just before the start is reported. It is called
// again after each change of `entries`, `stale` or `error`. It may skip states, but never goes
// backwards.
using ViewListener = std::function<void(const View&)>;

}  // namespace covey::recipes
