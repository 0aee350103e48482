#include "capi/watcher.hpp"

#include <utility>

namespace covey::capi {
namespace {

// While the queue is crowded, one "read again" stands for every event until the host takes it.
client::WatchHandler forward_events(Session& session, EventTarget to) {
  return [&session, to = std::move(to),
          folded = std::weak_ptr<void>()](const client::WatchEvent& happened) mutable {
    covey_event event{
        .kind = COVEY_EVENT_WATCH, .code = raw(happened.type), .text = std::string(happened.path)};
    if (to.queue->crowded()) {
      if (!folded.expired()) {
        return;
      }
      event.code = COVEY_WATCH_READ_AGAIN;
      folded = event.receipt = std::make_shared<bool>();
    }
    session.deliver(to, std::move(event));
  };
}

// `attach(watcher, client, destination)` runs in a turn.
template <typename Attach>
covey_status create_watcher(covey_client* client, covey_queue* queue, std::int64_t tag,
                            covey_watcher** out_watcher, Attach attach) noexcept {
  return guarded([&] {
    auto& out = cleared(out_watcher);
    const EventTarget destination{use(queue), tag};
    const auto watcher = std::make_shared<Watcher>(use(client));
    watcher->session->with_core([&](Core* core) {
      if (core != nullptr) {
        attach(*watcher, core->client, destination);
      }
    });
    out = publish<covey_watcher>(watcher);
  });
}

}  // namespace
}  // namespace covey::capi

namespace capi = covey::capi;

covey_status covey_watcher_create(covey_client* client, covey_queue* queue, int64_t tag,
                                  covey_watcher** out_watcher) {
  return capi::create_watcher(
      client, queue, tag, out_watcher, [](auto& watcher, auto& core, const auto& to) {
        watcher.of_nodes = core.add_watcher(capi::forward_events(*watcher.session, to));
      });
}

covey_status covey_watcher_create_for_state(covey_client* client, covey_queue* queue, int64_t tag,
                                            covey_watcher** out_watcher) {
  return capi::create_watcher(client, queue, tag, out_watcher,
                              [](auto& watcher, auto& core, const auto& to) {
                                watcher.of_state = watcher.session->add_state_watcher(core, to);
                              });
}

void covey_watcher_release(covey_watcher* watcher) {
  capi::release(watcher, [](const capi::Watcher& released) {
    released.session->with_core([&](capi::Core* core) {
      if (core != nullptr) {
        core->client.remove_watcher(released.of_nodes);
        released.session->remove_state_watcher(core->client, released.of_state);
      }
    });
  });
}
