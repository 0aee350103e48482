#include "capi/watcher.hpp"

#include <utility>

namespace covey::capi {
namespace {

// While the queue is overloaded, one COVEY_WATCH_READ_AGAIN replaces every event until the
// application takes it.
client::WatchHandler forward_events(ClientContext& context, EventTarget to) {
  return [&context, to = std::move(to), queued_read_again = std::weak_ptr<void>()](
             const client::WatchEvent& watch_event) mutable {
    covey_event event{.kind = COVEY_EVENT_WATCH,
                      .code = raw(watch_event.type),
                      .text = std::string(watch_event.path)};
    if (to.queue->is_overloaded()) {
      if (!queued_read_again.expired()) {
        return;
      }
      event.code = COVEY_WATCH_READ_AGAIN;
      queued_read_again = event.queued_marker = std::make_shared<bool>();
    }
    context.deliver(to, std::move(event));
  };
}

// `attach(watcher, client, destination)` runs in a turn.
template <typename Attach>
covey_status create_watcher(covey_client* client, covey_queue* queue, std::int64_t tag,
                            covey_watcher** out_watcher, Attach attach) noexcept {
  return produce(out_watcher, [&] {
    const EventTarget destination{use(queue), tag};
    const auto watcher = std::make_shared<Watcher>(use(client));
    watcher->context->with_core([&](Core* core) {
      if (core != nullptr) {
        attach(*watcher, core->client, destination);
      }
    });
    return publish<covey_watcher>(watcher);
  });
}

}  // namespace
}  // namespace covey::capi

covey_status covey_watcher_create(covey_client* client, covey_queue* queue, int64_t tag,
                                  covey_watcher** out_watcher) {
  return capi::create_watcher(
      client, queue, tag, out_watcher, [](auto& watcher, auto& core, const auto& to) {
        watcher.node_watcher = core.add_watcher(capi::forward_events(*watcher.context, to));
      });
}

covey_status covey_watcher_create_for_state(covey_client* client, covey_queue* queue, int64_t tag,
                                            covey_watcher** out_watcher) {
  return capi::create_watcher(
      client, queue, tag, out_watcher, [](auto& watcher, auto& core, const auto& to) {
        watcher.state_listener = watcher.context->add_state_watcher(core, to);
      });
}

void covey_watcher_release(covey_watcher* watcher) {
  capi::release(watcher, [](const capi::Watcher& released) {
    released.context->with_core([&](capi::Core* core) {
      if (core != nullptr) {
        core->client.remove_watcher(released.node_watcher);
        released.context->remove_state_watcher(core->client, released.state_listener);
      }
    });
  });
}
