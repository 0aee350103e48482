#include "core/client/status.hpp"

#include <new>

#include "capi/boundary.hpp"

namespace covey::capi {
namespace {

covey_status explain(covey_status status, const char* why, covey_text** out_message) noexcept {
  try {
    if (out_message != nullptr) {
      *out_message = new covey_text{why};
    }
    return status;
  } catch (const std::bad_alloc&) {
    return status;
  }
}

}  // namespace

covey_status explain_exception(covey_text** out_message) noexcept {
  try {
    throw;
  } catch (const ApiError& error) {
    return explain(error.status(), error.what(), out_message);
  } catch (const std::exception& error) {
    return explain(COVEY_INTERNAL_ERROR, error.what(), out_message);
  }
}

}  // namespace covey::capi

using covey::client::Status;

const char* covey_version() {
  return COVEY_VERSION;
}

const char* covey_status_name(covey_status status) {
  switch (status) {
    case COVEY_PENDING: return "pending";
    case COVEY_FORKED: return "forked";
    case COVEY_BAD_CONFIG: return "bad_config";
    case COVEY_SERVER_FAILED: return "server_failed";
    default: return name_of(Status{status}).data();
  }
}

const char* covey_status_meaning(covey_status status) {
  switch (status) {
    case COVEY_CLOSED: return "it has been closed";
    case COVEY_PENDING: return "the request has not completed";
    case COVEY_FORKED: return "it belongs to the parent process; after a fork, connect again";
    case COVEY_BAD_CONFIG: return "the server's settings are not valid";
    case COVEY_SERVER_FAILED: return "the server has failed";
    default: return meaning_of(Status{status}).data();
  }
}

int32_t covey_status_is_retryable(covey_status status) {
  switch (status) {
    case COVEY_TIMEOUT:
    case COVEY_UNAVAILABLE:
    case COVEY_SESSION_EXPIRED:
    case COVEY_QUEUE_FULL:
    case COVEY_READ_ONLY: return 1;
    default: return 0;
  }
}

const char* covey_text_data(const covey_text* text, size_t* out_size) {
  return covey::capi::c_string(covey::capi::field(text, &covey_text::data), out_size);
}

void covey_text_release(covey_text* text) {
  delete text;
}
