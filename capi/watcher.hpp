#pragma once

#include <memory>

#include "capi/client_context.hpp"

namespace covey::capi {

// The object behind a covey_watcher. It has one of the two ids, or neither if its client had
// already stopped.
struct Watcher {
  std::shared_ptr<ClientContext> context;
  client::WatcherId node_watcher{};
  client::SessionListenerId state_listener{};
};

template <>
struct ObjectOf<covey_watcher> : std::type_identity<Watcher> {};

}  // namespace covey::capi
