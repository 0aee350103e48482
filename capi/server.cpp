#include "capi/options.hpp"
#include "capi/server_errors.hpp"
#include "core/runtime/server/embedded.hpp"

using covey::runtime::EmbeddedServer;

template <>
struct capi::ObjectOf<covey_server> : std::type_identity<EmbeddedServer> {};

covey_status covey_server_start(const char* config_file, const covey_options* options,
                                covey_server** out_server, covey_text** out_message) {
  return capi::guarded_server_call(out_message, [&] {
    auto& out = capi::cleared(out_server);
    const covey_options given = capi::copy_of(options);
    capi::OptionReader(given).reject_unread();
    const covey::config::Source source{config_file != nullptr ? config_file : "", given.settings};
    out = capi::publish<covey_server>(std::make_shared<EmbeddedServer>(source, given.logger));
  });
}

const char* covey_server_address(covey_server* server) {
  const auto found = capi::find(server);
  return found ? found->address().c_str() : nullptr;
}

covey_status covey_server_wait(covey_server* server, int64_t timeout_ms, covey_text** out_message) {
  return capi::guarded_server_call(out_message, [&] {
    capi::require_in_time(capi::use(server)->wait_until_serving(capi::timeout_of(timeout_ms)),
                          "the server is not serving yet");
  });
}

covey_status covey_server_join(covey_server* server, int64_t timeout_ms, covey_text** out_message) {
  return capi::guarded_server_call(out_message, [&] {
    capi::require_in_time(capi::use(server)->wait_until_stopped(capi::timeout_of(timeout_ms)),
                          "the server is still running");
  });
}

void covey_server_stop(covey_server* server) {
  capi::release(server, &EmbeddedServer::stop);
}
