#pragma once

#include <memory>

#include "capi/session.hpp"

namespace covey::capi {

// It has one id or the other, unless its client had stopped.
struct Watcher {
  std::shared_ptr<Session> session;
  client::WatcherId of_nodes{};
  client::SessionListenerId of_state{};
};

template <>
struct HandleTraits<covey_watcher> {
  using Type = Watcher;
};

}  // namespace covey::capi
