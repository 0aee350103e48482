#pragma once

#include <memory>

#include "capi/client_context.hpp"

namespace covey::capi {

// It has one id or the other, unless its client had stopped.
struct Watcher {
  std::shared_ptr<ClientContext> context;
  client::WatcherId node_watcher{};
  client::SessionListenerId state_listener{};
};

template <>
struct HandleTraits<covey_watcher> {
  using Type = Watcher;
};

}  // namespace covey::capi
