#include "core/cli/kit/exit.hpp"

namespace covey::cli {
namespace {

Exit exit_of(client::Status status) {
  using client::Status;
  switch (status) {
    case Status::bad_arguments:
    case Status::invalid_acl: return Exit::usage;
    case Status::no_node: return Exit::not_found;
    case Status::node_exists:
    case Status::bad_version:
    case Status::not_empty: return Exit::conflict;
    case Status::no_auth:
    case Status::auth_failed: return Exit::denied;
    case Status::timeout:
    case Status::unavailable:
    case Status::session_expired: return Exit::unavailable;
    case Status::outcome_unknown: return Exit::outcome_unknown;
    default: return Exit::failed;
  }
}

}  // namespace

void insist(const client::Outcome& outcome) {
  if (!outcome.ok()) {
    throw Failure(exit_of(outcome.status), outcome.detail);
  }
}

}  // namespace covey::cli
