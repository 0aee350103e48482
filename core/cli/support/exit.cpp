#include "core/cli/support/exit.hpp"

namespace covey::cli {
namespace {

ExitCode exit_of(client::Status status) {
  using client::Status;
  switch (status) {
    case Status::bad_arguments:
    case Status::invalid_acl: return ExitCode::usage;
    case Status::no_node:
    case Status::history_trimmed: return ExitCode::not_found;
    case Status::node_exists:
    case Status::bad_version:
    case Status::not_empty: return ExitCode::conflict;
    case Status::no_auth:
    case Status::auth_failed: return ExitCode::denied;
    case Status::timeout:
    case Status::unavailable:
    case Status::session_expired: return ExitCode::unavailable;
    case Status::outcome_unknown: return ExitCode::outcome_unknown;
    default: return ExitCode::failed;
  }
}

}  // namespace

void throw_if_failed(const client::Outcome& outcome) {
  if (!outcome.ok()) {
    throw Failure(exit_of(outcome.status), outcome.detail);
  }
}

}  // namespace covey::cli
