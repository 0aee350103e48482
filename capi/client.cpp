// Opening and closing a client, and reading its state.

#include <optional>

#include "capi/client_context.hpp"
#include "capi/options.hpp"

namespace {

using capi::Core;

// Returns `read(context, client)`, which runs in a turn, or `fallback` if the client has stopped.
template <typename Value, typename Read>
Value inspect(covey_client* client, Value fallback, Read read) {
  capi::guarded([&] {
    const auto context = capi::use(client);
    context->with_core([&](Core* core) {
      if (core != nullptr) {
        fallback = read(*context, core->client);
      }
    });
  });
  return fallback;
}

std::uint64_t pick(const covey::client::Counts& counts, int32_t what) {
  switch (what) {
    case COVEY_COUNT_CALLS: return counts.calls;
    case COVEY_COUNT_UNKNOWN_OUTCOMES: return counts.unknown_outcomes;
    case COVEY_COUNT_WATCH_EVENTS: return counts.watch_events;
    case COVEY_COUNT_CONNECTIONS: return counts.connections;
    case COVEY_COUNT_SESSIONS: return counts.sessions;
    case COVEY_COUNT_PENDING_CALLS: return counts.pending_calls;
    case COVEY_COUNT_WATCHED_PATHS: return counts.watched_paths;
    default: return 0;
  }
}

}  // namespace

covey_status covey_client_open(const char* servers, const covey_options* options,
                               covey_client** out_client) {
  return capi::guarded([&] {
    auto& out = capi::cleared(out_client);
    const std::string_view connection = &capi::required(servers);
    const auto context = std::make_shared<capi::ClientContext>();
    covey_status status = COVEY_OK;
    try {
      const covey_options given = capi::copy_of(options);
      context->open(capi::read_client_settings(connection, given), given.logger);
    } catch (const capi::ApiError& error) {
      status = error.status();
      context->fail_to_open({capi::Status{status}, error.what()});
    }
    out = capi::publish<covey_client>(context);
    return status;
  });
}

covey_status covey_client_await_connection(covey_client* client, int64_t timeout_ms,
                                           covey_queue* queue, int64_t tag,
                                           covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto context = capi::use(client);
    context->start(capi::Request::Kind::wait, target, [&](Core& core, capi::Request& request) {
      const auto call = core.client.await_connection(capi::timeout_of(timeout_ms),
                                                     context->completion_for(request));
      request.cancel = [call](Core& later) { later.client.cancel(call); };
    });
  });
}

covey_status covey_client_cork(covey_client* client, int32_t corked) {
  return capi::guarded([&] { capi::use(client)->cork(corked != 0); });
}

covey_status covey_client_shutdown(covey_client* client, covey_queue* queue, int64_t tag,
                                   covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::use(client)->shut_down(target);
  });
}

void covey_client_close(covey_client* client) {
  capi::release(client, &capi::ClientContext::close);
}

int32_t covey_client_state(covey_client* client) {
  return inspect<int32_t>(client, COVEY_STATE_CLOSED,
                          [](auto&, auto& core) { return covey::raw(core.session().state); });
}

int64_t covey_client_session_id(covey_client* client) {
  return inspect<int64_t>(
      client, 0, [](auto&, auto& core) { return static_cast<int64_t>(core.session().id); });
}

int64_t covey_client_session_timeout_ms(covey_client* client) {
  return inspect<int64_t>(client, 0,
                          [](auto&, auto& core) { return core.session().timeout.count(); });
}

const char* covey_client_server(covey_client* client) {
  return inspect<const char*>(client, nullptr, [](auto& context, auto& core) {
    const std::optional<std::size_t> server = core.server();
    return server ? context.addresses()[*server].c_str() : nullptr;
  });
}

int64_t covey_client_count(covey_client* client, int32_t what) {
  return inspect<int64_t>(client, 0, [what](auto&, auto& core) {
    return static_cast<int64_t>(pick(core.counts(), what));
  });
}
