#pragma once

// The error handling that launched and embedded servers share.

#include <stdexcept>

#include "capi/boundary.hpp"
#include "core/config/source.hpp"

namespace covey::capi {

// Works as guarded() does, but reports a run-time error as a failure of the server.
template <typename Body>
covey_status guarded_server_call(covey_text** out_message, Body&& body) noexcept {
  return guarded(
      [&] {
        try {
          body();
        } catch (const config::ConfigError& error) {
          throw ApiError(COVEY_BAD_CONFIG, error.what());
        } catch (const std::invalid_argument& error) {
          throw ApiError(COVEY_BAD_ARGUMENTS, error.what());
        } catch (const std::runtime_error& error) {
          throw ApiError(COVEY_SERVER_FAILED, error.what());
        }
      },
      out_message);
}

inline void require_in_time(bool succeeded, const char* otherwise) {
  if (!succeeded) {
    throw ApiError(COVEY_TIMEOUT, otherwise);
  }
}

}  // namespace covey::capi
